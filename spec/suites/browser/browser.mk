# `make test-browser` opens HTML reports in headless Chromium. `make test-exports` runs the specs that
# need DuckDB and promtool.
CI_NEEDS += cmd:chromium=chromium cmd:node=nodejs
CI_CONDA += duckdb=duckdb-cli
CI_TARGETS += test-browser test-exports
PROMETHEUS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gcm/prometheus

.PHONY: test-browser test-exports
test-browser: all
	GCM_BUILD=$(abspath $(BUILD)) node spec/suites/browser/report_test.js

test-exports: all $(if $(shell command -v promtool),,$(PROMETHEUS)/usr/bin/promtool)
	@PATH="$$PATH:$(PROMETHEUS)/usr/bin" $(BUSTED) spec/formats/exports_spec.lua

# Unpacked, since installing the package would start a server.
$(PROMETHEUS)/usr/bin/promtool:
	@mkdir -p $(PROMETHEUS)
	cd $(PROMETHEUS) && { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; }
	cd $(PROMETHEUS) && dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool && rm prometheus_*.deb
