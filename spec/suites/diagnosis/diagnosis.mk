# `make diagnosis` runs programs with a known ailment on four runtimes and five of the JVM's collectors, and
# checks that `diagnose` names each. It takes a quarter of an hour, so CI checks the kept traces instead.
AILMENTS := $(foreach runtime,G1 Parallel Serial Z Shenandoah go node dotnet, \
    $(addprefix $(runtime)-,healthy leak small explicit)) \
  G1-metaspace Parallel-metaspace G1-large node-large dotnet-large

.PHONY: diagnosis
diagnosis: all
	@$(PACKAGES) install cmd:javac=default-jdk-headless cmd:node=nodejs
	sh spec/suites/diagnosis/record.sh $(BUILD)/ailments $(AILMENTS)
	sh spec/suites/diagnosis/check.sh $(BUILD)/gcm $(BUILD)/ailments $(AILMENTS)
