# Installs gcm in each supported way outside the checkout, and runs it without the build tree.
CI_NEEDS += cmd:luarocks=luarocks cmd:git=git cmd:man=man-db cmd:zip=zip cmd:unzip=unzip cmd:ccache=ccache
CI_TARGETS += test-install

.PHONY: test-install
test-install: dist
	@bash spec/suites/install/check.sh $(abspath $(BUILD))/$(DIST).tar.gz
