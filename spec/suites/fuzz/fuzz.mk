# `make fuzz` runs libFuzzer on each target of seeds.lua in turn, for FUZZ_SECONDS of CPU time;
# `TARGETS='jfr text'` picks some. Corpora and findings stay in $(BUILD)/fuzz.
TARGETS ?= $(shell sed -n 's/^function seeds\.\([a-z]*\).*/\1/p' spec/suites/fuzz/seeds.lua)
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
# The engines' garbage would make libFuzzer search for leaks after every input; LSan does at the end.
FUZZ_LIMITS := -detect_leaks=0 -timeout=20 -rss_limit_mb=2048 -malloc_limit_mb=1100
# With so many features from Lua's lines, weighing them by rarity would take a sixth of the time.
FUZZ_FLAGS := -entropic=0 -len_control=0 -print_final_stats=1 -print_funcs=0
FUZZ_ENV := ASAN_OPTIONS=quarantine_size_mb=32:malloc_context_size=0 UBSAN_OPTIONS=print_stacktrace=1
FUZZ_CFLAGS := -fsanitize-coverage-ignorelist=spec/suites/fuzz/uncovered.txt -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION

# $(call link_with_library,FLAGS) builds a program from the rule's C files and the library's objects.
link_with_library = mkdir -p $(@D) && $(CC) $(GCM_CPPFLAGS) $(GCM_CFLAGS) $(filter %.c %.o,$^) $(1) \
  $(LUA_STATIC_LIBS) $(GCM_LIBS) -o $@
archives = $(filter /%,$(foreach name,$(1),$(shell $(CC) -print-file-name=lib$(name).a)))
wrap = $(foreach name,$(1),-Xlinker --wrap=$(name))

HARNESS := $(wildcard spec/suites/fuzz/harness.[ch] spec/suites/fuzz/walk.[ch])
SPEC_PROGRAMS += $(BUILD)/spec/replay $(if $(SWEEPING),$(BUILD)/spec/allocations)
# Not libtraceevent: its parser crashes when an allocation fails.
$(BUILD)/spec/allocations: spec/suites/fuzz/allocations.c $(LIBRARY_OBJECTS)
	$(call link_with_library,$(call wrap,malloc calloc realloc strdup lua_newstate) \
	  $(call archives,zstd z) -fsanitize=leak)

$(BUILD)/spec/replay: spec/suites/fuzz/replay.c $(HARNESS) $(LIBRARY_OBJECTS)
	$(call link_with_library)

$(BUILD)/fuzzer: spec/suites/fuzz/libfuzzer.c $(HARNESS) $(LIBRARY_OBJECTS)
	$(call link_with_library,-fsanitize=fuzzer $(call wrap,lua_sethook))

.PHONY: fuzz fuzzer
fuzzer:
	@$(MAKE) --no-print-directory -s BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' LIBPERF=no $(FUZZ_BUILD)/fuzzer \
	  CFLAGS='-O1 -gline-tables-only $(SANITIZERS) -fsanitize=fuzzer-no-link $(FUZZ_CFLAGS)'

fuzz: $(BUILD)/gcm fuzzer
	@set -e; here=$(abspath $(FUZZ_BUILD)); for target in $(TARGETS); do \
	  mkdir -p $$here/corpus/$$target $$here/findings; \
	  GCM_BUILD=$(abspath $(BUILD)) $(LUA) spec/suites/fuzz/sow.lua $$target $$here/corpus/$$target; \
	  GCM_FINDINGS=$$here/findings GCM_FUZZ_SECONDS=$(FUZZ_SECONDS) $(FUZZ_ENV) \
	    $$here/fuzzer $(FUZZ_LIMITS) $(FUZZ_FLAGS) -artifact_prefix=$$here/findings/ $$here/corpus/$$target; \
	done; ! ls $$here/findings | grep .

# `make test-sweeps` cuts traces and fails allocations under the sanitizers, and then, with only
# leaks watched, fails every allocation of small jobs. GCM_SEED picks other cases.
CI_TARGETS += test-sweeps
SWEEPS := SWEEPING=1 SPECS='$(wildcard spec/suites/fuzz/sweeps/*.lua)'

.PHONY: test-sweeps
test-sweeps:
	@$(MAKE) --no-print-directory test-sanitized $(SWEEPS)
	@$(MAKE) --no-print-directory specs $(SWEEPS) BUSTED_FLAGS=--tags=unsanitized

# `make test-limits` also goes past the limits that take up to 5 GB to reach.
.PHONY: test-limits
test-limits:
	@GCM_LARGE_LIMITS=1 $(MAKE) --no-print-directory specs SPECS=spec/suites/fuzz/limits
