/* gcm.native.pfm: the counters that libpfm4 knows by name. */
#include "os/pfm.h"

#include "bindings/common/record.h"
#include "bindings/system/modules.h"

static void set_flag(lua_State *lua, const char *name, bool value) {
  lua_pushboolean(lua, value);
  lua_setfield(lua, -2, name);
}

/* (name) -> gcm.KernelEvent; or nil, and why if the name is known */
static int encode(lua_State *lua) {
  struct perf_event_attr attr;
  const char *problem;
  if (!pfm_encode(luaL_checkstring(lua, 1), &attr, &problem)) {
    lua_pushnil(lua);
    lua_pushstring(lua, problem);
    return 2;
  }
  lua_newtable(lua);
  record_set_integer(lua, "type", attr.type);
  record_set_integer(lua, "config", (lua_Integer)attr.config);
  record_set_integer(lua, "config1", (lua_Integer)attr.config1);
  record_set_integer(lua, "config2", (lua_Integer)attr.config2);
  set_flag(lua, "exclude_user", attr.exclude_user);
  set_flag(lua, "exclude_kernel", attr.exclude_kernel);
  return 1;
}

int luaopen_gcm_native_pfm(lua_State *lua) {
  static const luaL_Reg functions[] = {{"encode", encode}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
