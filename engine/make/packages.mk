# What gcm needs, as PROOF=debian-package. engine/make/packages.sh lists the kinds of proof.
BUILD_NEEDS := cmd:$(firstword $(CC))=gcc cmd:pkg-config=pkg-config cmd:$(LUA)=lua5.4 \
  pc:lua5.4=liblua5.4-dev pc:libtraceevent=libtraceevent-dev pc:libzstd=libzstd-dev \
  pc:zlib=zlib1g-dev pc:jansson=libjansson-dev lua:argparse=lua-argparse
TEST_NEEDS := cmd:busted=lua-busted lua:dkjson=lua-dkjson cmd:zstd=zstd cmd:xmllint=libxml2-utils \
  cmd:prove=perl cmd:cmark-gfm=cmark-gfm cmd:script=bsdutils file:/usr/bin/python3=python3
LINT_NEEDS := cmd:clang-format=clang-format cmd:clang-tidy=clang-tidy cmd:luacheck=lua-check

PKG_CONFIG_NAMES = $(foreach need,$(filter pc:%,$(BUILD_NEEDS)),$(firstword $(subst =, ,$(need:pc:%=%))))
pkg_config = $(shell pkg-config $(1) 2>/dev/null)
# Each is evaluated on first use and kept, so pkg-config runs once and after every fragment is read.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
  $(patsubst -I%,-isystem %,$(call pkg_config,--cflags $(PKG_CONFIG_NAMES))))$(PACKAGE_CFLAGS)
PACKAGE_LIBS = $(call pkg_config,--libs $(filter-out lua5.4,$(PKG_CONFIG_NAMES)))
LUA_LIBS = $(call pkg_config,--libs lua5.4)
# The static Lua runs handlers faster than the shared one.
LUA_STATIC_LIBS = $(or $(filter /%,$(shell $(CC) -print-file-name=liblua5.4.a)),$(LUA_LIBS))

PACKAGES := LUA=$(LUA) sh engine/make/packages.sh

.PHONY: check-packages install-packages
check-packages:
	@$(PACKAGES) check $(BUILD_NEEDS)

install-packages:
	@$(PACKAGES) install $(BUILD_NEEDS) $(TEST_NEEDS)
