# `make test-harm` runs a service of each runtime alone and under each way of recording it, also with
# gcm killed midway, and compares what it does. It takes minutes, so CI runs spec/record/harm_spec.lua.
.PHONY: test-harm
test-harm: spec-programs
	@$(BUSTED) spec/suites/harm/services.lua spec/suites/harm/long_traces.lua
