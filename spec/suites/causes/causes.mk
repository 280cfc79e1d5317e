# `make causes` injects known causes of long pauses into real runtimes in a qemu guest, and checks
# that `why` names each. It takes minutes, so CI checks the kept recordings instead, which
# `make cause-fixtures` renews together with examples/trace.data.
CAUSES := jvm-nothing jvm-neighbour jvm-quota jvm-stopped jvm-swapped jvm-safepoint jvm-threads \
  node-neighbour python-nothing python-quota python-stopped container-jvm-neighbour \
  container-jvm-quota container-jvm-stopped container-jvm-swapped nested-container-jvm-quota watch
# These need several CPUs, and cpu.stat.local, which came with Linux 6.6.
CAUSES_ON_CPUS := jvm-cpus nested-container-jvm-cpus disk
CAUSES_RECORD = sh spec/suites/causes/record.sh $(BUILD)/gcm $(GCM_CACHE)/guest $(BUILD)/causes
CAUSES_NEEDS := cmd:qemu-system-x86_64=qemu-system-x86 file:/usr/share/doc/busybox-static=busybox-static \
  cmd:cpio=cpio cmd:jlink=default-jdk-headless cmd:node=nodejs file:/usr/bin/python3=python3

.PHONY: causes cause-fixtures
causes: all
	@$(PACKAGES) install $(CAUSES_NEEDS) $(TEST_NEEDS)
	$(CAUSES_RECORD) linux-image-cloud-amd64 1 $(CAUSES) example
	$(CAUSES_RECORD) linux-image-6.12-cloud-amd64 4 $(CAUSES_ON_CPUS)
	@GCM_CAUSES=$(BUILD)/causes $(BUSTED) spec/suites/causes

cause-fixtures: causes
	sh spec/suites/causes/keep.sh $(BUILD)/causes
