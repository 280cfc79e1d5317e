# `make bench` runs every row in spec/suites/bench/rows/; `make bench ROWS='a b'` runs some.
ROWS ?= $(basename $(notdir $(sort $(wildcard spec/suites/bench/rows/*.lua))))
# Programs that rows run, added by the fragments that build them.
BENCH_PROGRAMS +=

.PHONY: bench
bench: all
	@$(PACKAGES) install cmd:/usr/bin/time=time
	@$(if $(strip $(BENCH_PROGRAMS)),$(MAKE) --no-print-directory -s $(BENCH_PROGRAMS))
	@GCM_BUILD=$(abspath $(BUILD)) LUA_PATH='./?.lua;./lua/?.lua;./lua/?/init.lua;;' \
	  LUA_CPATH='$(abspath $(BUILD))/lua/?.so;;' $(LUA) spec/suites/bench/run.lua $(ROWS)
