# `make test-plugins` installs the wheel and the jar outside the checkout, and runs tests of known
# behaviour under pytest, JUnit 5, `go test` and `node --test`.
PLUGIN_TEST_NEEDS := cmd:pytest-3=python3-pytest file:/usr/lib/python3/dist-packages/xdist=python3-pytest-xdist \
  cmd:node=nodejs
CI_NEEDS += $(PLUGIN_TEST_NEEDS)
CI_TARGETS += test-plugins

.PHONY: test-plugins
test-plugins: all packages
	@$(PACKAGES) install $(TEST_NEEDS) $(PLUGIN_TEST_NEEDS)
	@$(BUSTED) spec/suites/plugins/checks.lua
