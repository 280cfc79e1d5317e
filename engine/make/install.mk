# `make install` and `make dist`. The rockspec installs through the same target.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
LUADIR ?= $(DATADIR)/lua/5.4
LUA_CMODDIR ?= $(LIBDIR)/lua/5.4

# What `require "gcm"` loads in a host; the rest of lua/gcm runs inside the engine.
HOST_MODULES = $(shell cd lua && find gcm/*.lua gcm/util gcm/host gcm/result gcm/compare -name '*.lua')
DIST := gcm-$(VERSION)
DIST_FILES := Makefile README.md LICENSE .busted .ci .clang-format .clang-tidy .luacheckrc .luarc.json \
  docs engine examples lua metrics rockspec spec

.PHONY: install uninstall dist
$(BUILD)/gcm.1: engine/make/manual.lua $(BUILD)/gcm
	$(LUA) engine/make/manual.lua $(BUILD)/gcm > $@.tmp && mv $@.tmp $@

install: all $(BUILD)/gcm.1
	install -Dm755 $(BUILD)/gcm '$(DESTDIR)$(BINDIR)/gcm'
	install -Dm644 engine/gcm.h '$(DESTDIR)$(INCLUDEDIR)/gcm.h'
	install -Dm644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/lib/$(SHARED_LIBRARY) $(BUILD)/lib/libgcm.a
	ln -sf $(SHARED_LIBRARY) '$(DESTDIR)$(LIBDIR)/libgcm.so.$(SOVERSION)'
	ln -sf $(SHARED_LIBRARY) '$(DESTDIR)$(LIBDIR)/libgcm.so'
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	@$(call pkg_config_file,$(LIBDIR),$(INCLUDEDIR)) > '$(DESTDIR)$(LIBDIR)/pkgconfig/gcm.pc'
	install -m644 $(BUILD)/lib/libgcm-alloc.so '$(DESTDIR)$(LIBDIR)'
	install -m644 $(BUILD)/lib/pkgconfig/gcm-alloc.pc '$(DESTDIR)$(LIBDIR)/pkgconfig'
	install -Dm644 $(BUILD)/lua/gcm/core.so '$(DESTDIR)$(LUA_CMODDIR)/gcm/core.so'
	@for module in $(HOST_MODULES); do install -Dm644 lua/$$module '$(DESTDIR)$(LUADIR)'/$$module || exit; done
	install -Dm644 -t '$(DESTDIR)$(DATADIR)/gcm/metrics' metrics/*.lua
	install -Dm644 -t '$(DESTDIR)$(DATADIR)/gcm/meta' lua/meta/*.lua
	install -Dm644 -t '$(DESTDIR)$(DATADIR)/doc/gcm' README.md LICENSE
	@for page in $$(find docs -type f); do install -Dm644 $$page '$(DESTDIR)$(DATADIR)/doc/gcm'/$$page || exit; done
	cp -R examples '$(DESTDIR)$(DATADIR)/gcm' && chmod -R a+rX '$(DESTDIR)$(DATADIR)/gcm/examples'
	install -Dm644 $(BUILD)/gcm.1 '$(DESTDIR)$(DATADIR)/man/man1/gcm.1'
	install -Dm644 engine/hosts/command/completion.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/gcm'
	install -Dm644 engine/hosts/command/completion.zsh '$(DESTDIR)$(DATADIR)/zsh/site-functions/_gcm'
	@[ -n '$(DESTDIR)' ] || [ '$(LIBDIR)' != /usr/local/lib ] || ldconfig || true
	@$(SAY) Installed '$(DESTDIR)$(BINDIR)/gcm'

uninstall:
	rm -rf $(foreach path,$(BINDIR)/gcm $(INCLUDEDIR)/gcm.h $(LIBDIR)/pkgconfig/gcm.pc $(LUA_CMODDIR)/gcm \
	  $(addprefix $(LIBDIR)/,$(SHARED_LIBRARY) libgcm.so.$(SOVERSION) libgcm.so libgcm.a libgcm-alloc.so pkgconfig/gcm-alloc.pc) $(LUADIR)/gcm \
	  $(addprefix $(DATADIR)/,gcm doc/gcm man/man1/gcm.1 bash-completion/completions/gcm zsh/site-functions/_gcm),\
	  '$(DESTDIR)$(path)')

dist:
	@mkdir -p $(BUILD)
	tar --sort=name --owner=0 --group=0 --exclude=__pycache__ --transform='s,^,$(DIST)/,S' \
	  -czf $(BUILD)/$(DIST).tar.gz $(DIST_FILES)
	@$(SAY) Wrote $(BUILD)/$(DIST).tar.gz
