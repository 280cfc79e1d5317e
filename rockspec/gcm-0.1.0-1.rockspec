rockspec_format = "3.0"
package = "gcm"
version = "0.1.0-1"

-- The tarball of `make dist`. `luarocks make` in a checkout does not use it.
source = { url = "file://build/gcm-0.1.0.tar.gz", dir = "gcm-0.1.0" }

description = {
  summary = "GC, scheduler and counter metrics from traces, scripted in Lua",
  detailed = "Installs the module gcm with its busted assertions, the command gcm and the metrics. "
    .. "The build names any system package that it lacks.",
  license = "MIT",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "make",
  variables = { CFLAGS = "$(CFLAGS)" },
  install_variables = {
    PREFIX = "$(PREFIX)",
    BINDIR = "$(BINDIR)",
    LIBDIR = "$(PREFIX)/libgcm",
    LUADIR = "$(LUADIR)",
    LUA_CMODDIR = "$(LIBDIR)",
  },
}
