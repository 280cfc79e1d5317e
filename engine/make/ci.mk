# What .ci/run needs beyond `make test`. Fragments add Debian packages to CI_NEEDS, programs that
# only conda-forge has to CI_CONDA (as PROGRAM=package), and make targets to CI_TARGETS.
CI_NEEDS +=
CI_CONDA += lua-language-server=lua-language-server
CI_TARGETS +=
CI_PREFIX := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gcm/tools

.PHONY: install-ci-packages print-ci-path print-ci-targets
install-ci-packages:
	@$(PACKAGES) install $(BUILD_NEEDS) $(TEST_NEEDS) $(LINT_NEEDS) $(CI_NEEDS)
	@sh engine/make/conda.sh $(CI_PREFIX) $(sort $(CI_CONDA))

print-ci-path:
	@echo $(CI_PREFIX)/bin

print-ci-targets:
	@echo $(CI_TARGETS)
