# `make docs` writes the pages that are generated from the shipped scripts.
.PHONY: docs
docs: $(BUILD)/gcm
	$(LUA) engine/make/metrics_page.lua $(BUILD)/gcm > $(BUILD)/metrics.md
	mv $(BUILD)/metrics.md docs/reference/metrics.md
