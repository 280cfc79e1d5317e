# `make bench` runs every row in spec/bench/rows/; `make bench ROWS='a b'` runs some.
ROWS ?= $(basename $(notdir $(sort $(wildcard spec/bench/rows/*.lua))))
# Programs that rows run, added by the fragments that build them.
BENCH_PROGRAMS +=

.PHONY: bench
bench: all
	@$(PACKAGES) install cmd:/usr/bin/time=time
	@$(if $(strip $(BENCH_PROGRAMS)),$(MAKE) --no-print-directory -s $(BENCH_PROGRAMS))
	@GCM_BUILD=$(abspath $(BUILD)) LUA_PATH='./?.lua;./lua/?.lua;./lua/?/init.lua;;' \
	  LUA_CPATH='$(abspath $(BUILD))/lua/?.so;;' $(LUA) spec/bench/run.lua $(ROWS)
