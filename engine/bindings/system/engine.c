/* gcm.native.engine: what the engine's own Lua needs from its host and from its binary. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "bindings/script/embedded.h"
#include "bindings/script/script.h"
#include "bindings/system/modules.h"
#include "io/temporary.h"

static bool copy_all(const Script *script, int from, int to) {
  char block[64 * 1024];
  while (!script->interrupted) {
    ssize_t got = read(from, block, sizeof block);
    if (got == 0)
      break;
    if (got < 0 ? errno != EINTR : !temporary_append(to, block, (size_t)got))
      return false;
  }
  return true;
}

/* (path or "-") -> a nameless copy, as a gcm.File; or nil, why */
static int spool(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  int *copy = push_file(lua);
  int from = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  int to = from < 0 ? -1 : temporary_open();
  bool copied = to >= 0 && copy_all(script_of(lua), from, to);
  int cause = errno;
  if (from >= 0)
    close(from);
  if (to >= 0 && !copied)
    close(to);
  errno = cause;
  *copy = copied ? to : -1;
  return file_result(lua, copy);
}

/* (prefix) -> the names of the embedded modules that start with it */
static int embedded_names(lua_State *lua) {
  size_t length;
  const char *prefix = luaL_checklstring(lua, 1, &length);
  lua_Integer count = 0;
  lua_newtable(lua);
  for (size_t i = 0; i < embedded_module_count; i++)
    if (strncmp(embedded_modules[i].name, prefix, length) == 0) {
      lua_pushstring(lua, embedded_modules[i].name);
      lua_rawseti(lua, -2, ++count);
    }
  return 1;
}

/* (name, environment) -> the module's function, or nothing */
static int load_embedded(lua_State *lua) {
  size_t size;
  const char *name = luaL_checkstring(lua, 1);
  const char *code = gcm_lua_module(name, &size);
  if (!code)
    return 0;
  if (luaL_loadbufferx(lua, code, size, name, "b") != LUA_OK)
    return lua_error(lua);
  lua_pushvalue(lua, 2);
  lua_setupvalue(lua, -2, 1);
  return 1;
}

static int is_native(lua_State *lua) {
  lua_pushboolean(lua, lua_iscfunction(lua, 1));
  return 1;
}

static int print_text(lua_State *lua) {
  const gcm_options *options = &script_of(lua)->options;
  size_t size;
  const char *text = luaL_checklstring(lua, 1, &size);
  if (options->print)
    options->print(options->context, text, size);
  return 0;
}

int luaopen_gcm_native_engine(lua_State *lua) {
  static const luaL_Reg functions[] = {{"spool", spool},
                                       {"embedded_names", embedded_names},
                                       {"load_embedded", load_embedded},
                                       {"is_native", is_native},
                                       {"print", print_text},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  lua_pushboolean(lua, script_of(lua)->options.unrestricted);
  lua_setfield(lua, -2, "unrestricted");
  return 1;
}
