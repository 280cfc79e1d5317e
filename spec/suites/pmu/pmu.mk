# `make test-pmu` cross-builds gcm and runs it on qemu's emulated ARM PMU.
PMU_NEEDS := cmd:qemu-system-aarch64=qemu-system-arm cmd:aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu \
  file:/usr/aarch64-linux-gnu/include/stdio.h=libc6-dev-arm64-cross cmd:cpio=cpio
CI_NEEDS += $(PMU_NEEDS) cmd:strace=strace
CI_TARGETS += test-pmu

PMU_BUILD := $(BUILD)/pmu
PMU_ROOT := $(GCM_CACHE)/arm64
PMU_LIBRARIES = $(foreach need,$(filter pc:% file:%,$(BUILD_NEEDS)),$(filter %-dev,$(subst =, ,$(need))))

.PHONY: test-pmu
test-pmu:
	@$(PACKAGES) install $(BUILD_NEEDS) $(TEST_NEEDS) $(PMU_NEEDS)
	@sh spec/suites/pmu/sysroot.sh $(PMU_ROOT) $(sort $(filter-out libperf-dev,$(PMU_LIBRARIES)))
	@PKG_CONFIG_SYSROOT_DIR=$(PMU_ROOT) PKG_CONFIG_LIBDIR=$(PMU_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
	  $(MAKE) --no-print-directory -s BUILD=$(PMU_BUILD) LIBPERF=source CC=aarch64-linux-gnu-gcc \
	  CFLAGS='-O0 --sysroot=$(PMU_ROOT)' $(PMU_BUILD)/gcm $(PMU_BUILD)/loop
	@sh spec/suites/pmu/boot.sh $(PMU_ROOT) $(PMU_BUILD)
	@$(BUSTED) spec/suites/pmu/checks.lua

$(BUILD)/loop: spec/suites/pmu/loop.c $(BUILD)/lib/libgcm.a
	$(CC) -Iengine $(GCM_CFLAGS) -no-pie $^ $(LUA_LIBS) $(filter-out %.a,$(GCM_LIBS)) -o $@
