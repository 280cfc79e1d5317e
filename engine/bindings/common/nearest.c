#include "bindings/common/nearest.h"

#include "base/nearest.h"

static int nearest(lua_State *lua) {
  Nearest search = {.wanted = luaL_checkstring(lua, 1)};
  for (int i = 1; lua_rawgeti(lua, 2, i) == LUA_TSTRING; i++, lua_pop(lua, 1))
    nearest_consider(&search, lua_tostring(lua, -1));
  lua_pushstring(lua, search.best);
  lua_pushinteger(lua, (lua_Integer)search.distance);
  return 2;
}

int luaopen_gcm_native_nearest(lua_State *lua) {
  lua_pushcfunction(lua, nearest);
  return 1;
}
