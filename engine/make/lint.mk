C_FILES = $(sort $(shell find engine spec examples -name '*.[ch]' -o -name '*.cpp'))
# `make tidy TIDY_FILES=engine/core/merge.c` checks one file.
TIDY_FILES ?= $(filter %.c,$(C_FILES))
# At its default depth the analyzer alone takes a third of CI's time.
ANALYZER_BOUND ?= -Xclang -analyzer-config -Xclang max-nodes=50000
LUA_LANGUAGE_SERVER ?= lua-language-server

.PHONY: lint format layers check-format tidy luacheck typecheck
lint: lint-others layers check-format luacheck typecheck tidy

layers:
	@$(LUA) engine/make/layers.lua $(filter engine/%,$(C_FILES)) $$(find lua/gcm -name '*.lua')

format:
	clang-format -i $(C_FILES)

check-format:
	@clang-format --dry-run --Werror $(C_FILES)

tidy: $(addprefix tidy/,$(TIDY_FILES))
tidy/engine/hosts/pytest/%: GCM_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PYTHON)-config --includes))
tidy/%:
	@out=$$(clang-tidy --quiet $* -- -std=c17 $(GCM_CPPFLAGS) $(ANALYZER_BOUND) 2>&1) || { echo "$$out"; exit 1; }

luacheck:
	luacheck --quiet --no-color .

typecheck:
	$(LUA_LANGUAGE_SERVER) --check=. --checklevel=Warning --logpath=$(BUILD)/typecheck --metapath=$(abspath $(BUILD))/typecheck/meta
