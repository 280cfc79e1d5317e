# `make specs SPECS=spec/core` runs a part, without looking for packages.
SPECS ?= spec
# Programs that specs run, added by the fragments that build them.
SPEC_PROGRAMS +=
# busted's launcher takes whichever `lua` is the default, which may be 5.1.
BUSTED = GCM_BUILD=$(abspath $(BUILD)) LUA_CPATH='$(abspath $(BUILD))/lua/?.so;;' $(SPEC_ENV) \
  $(LUA) $(shell command -v busted) --output=spec/support/summary.lua $(BUSTED_FLAGS)

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# The leak checker of gcc 12 misreads the thread-local storage of a library that was loaded late, and
# then crashes now and then, unless it leaves that storage to the dynamic linker.
ASAN_SETTINGS := exitcode=99:allocator_may_return_null=1:intercept_tls_get_addr=0

.PHONY: test specs spec-programs test-sanitized demo
test: install-packages
	@$(MAKE) --no-print-directory specs

spec-programs: all
	@$(if $(strip $(SPEC_PROGRAMS)),$(MAKE) --no-print-directory -s $(SPEC_PROGRAMS))

specs: spec-programs
	@$(BUSTED) $(SPECS)

# The interpreter is not instrumented, so the runtime is preloaded; spec/support/shell.lua keeps
# it out of child processes. Specs tagged #unsanitized run foreign programs or measure gcm itself.
test-sanitized:
	@$(MAKE) --no-print-directory specs BUILD=$(BUILD)-sanitized CFLAGS='-O1 -g $(SANITIZERS)' \
	  SPEC_ENV='LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so) ASAN_OPTIONS=$(ASAN_SETTINGS) UBSAN_OPTIONS=exitcode=99' \
	  BUSTED_FLAGS=--exclude-tags=unsanitized

demo:
	@$(PACKAGES) install $(BUILD_NEEDS)
	@echo Building $(BUILD)/gcm
	@$(MAKE) --no-print-directory -s all
	@echo $(BUILD)/gcm run metrics/pause.lua examples/trace.data
	@$(BUILD)/gcm run metrics/pause.lua examples/trace.data
