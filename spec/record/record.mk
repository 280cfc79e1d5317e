# The runtimes that the specs of `gcm record` run. Each spec is pending without its own.
CI_NEEDS += cmd:javac=default-jdk-headless cmd:node=nodejs file:/usr/bin/python3=python3 cmd:perf=linux-perf
CI_NEEDS += cmd:escript=erlang-base
# conda-forge puts no `dotnet` in bin/.
CI_DOTNET := $(or $(shell command -v dotnet),$(CI_PREFIX)/lib/dotnet/dotnet)
CI_CONDA += $(CI_DOTNET)=dotnet-sdk go=go-nocgo
export GCM_DOTNET := $(CI_DOTNET)

SPEC_PROGRAMS += $(BUILD)/spec/forking-host
$(BUILD)/spec/forking-host: spec/record/forking_host.c $(LIBRARY_FILES)
	$(call build_host,$(CC))
