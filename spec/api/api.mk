# Hosts of libgcm. They are built as a user would build them, through pkg-config.
HOST_PKG_CONFIG = PKG_CONFIG_PATH=$(abspath $(BUILD))/lib/pkgconfig pkg-config
HOST_FLAGS = -D_GNU_SOURCE -pthread -Wall -Wextra $(if $(WERROR),-Werror) $(CFLAGS) -Wl,-rpath,$(abspath $(BUILD))/lib
# $(call build_host,COMPILER,PACKAGES)
build_host = mkdir -p $(@D) && $(1) $(HOST_FLAGS) $< $$($(HOST_PKG_CONFIG) --cflags --libs gcm $(2)) -o $@

SPEC_PROGRAMS += $(BUILD)/spec/host $(BUILD)/spec/host-static
$(BUILD)/spec/host: spec/api/host.c $(LIBRARY_FILES)
	$(call build_host,$(CC))

$(BUILD)/spec/host-static: spec/api/host.c $(LIBRARY_FILES)
	mkdir -p $(@D) && $(CC) $(HOST_FLAGS) $< $$($(HOST_PKG_CONFIG) --cflags --libs --static gcm | sed 's/-lgcm/-l:libgcm.a/') -o $@

BENCH_PROGRAMS += $(BUILD)/bench/region
$(BUILD)/bench/region: spec/suites/bench/workloads/region.c $(LIBRARY_FILES)
	$(call build_host,$(CC))

# `make test-embedding` runs the examples for cmocka and GoogleTest.
EMBEDDING_NEEDS := pc:cmocka=libcmocka-dev cmd:$(firstword $(CXX))=g++ pc:gtest_main=libgtest-dev
CI_NEEDS += $(EMBEDDING_NEEDS)
CI_TARGETS += test-embedding

$(BUILD)/examples/region_test: examples/embedding/region_test.c $(LIBRARY_FILES)
	$(call build_host,$(CC),cmocka)

$(BUILD)/examples/trace_test: examples/embedding/trace_test.cpp $(LIBRARY_FILES)
	$(call build_host,$(CXX),gtest_main)

$(BUILD)/examples/bytes_test: examples/embedding/bytes_test.cpp $(LIBRARY_FILES) $(ALLOC_FILES)
	$(call build_host,$(CXX),gcm-alloc gtest_main)

.PHONY: test-embedding
test-embedding:
	@$(PACKAGES) install $(BUILD_NEEDS) $(EMBEDDING_NEEDS)
	@$(MAKE) --no-print-directory -s $(addprefix $(BUILD)/examples/,region_test trace_test bytes_test)
	$(BUILD)/examples/region_test
	$(BUILD)/examples/trace_test --gtest_brief=1
	$(BUILD)/examples/bytes_test --gtest_brief=1
