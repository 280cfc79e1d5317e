#include "bindings/common/modules.h"

#include <string.h>

#include "gcm.h"

enum { FIRST_COLLECTION_KB = 2048 };

static int search_embedded(lua_State *lua) {
  size_t size;
  const char *name = luaL_checkstring(lua, 1);
  const char *code = gcm_lua_module(name, &size);
  if (!code)
    return 0;
  return luaL_loadbufferx(lua, code, size, name, "b") == LUA_OK ? 1 : lua_error(lua);
}

void modules_install(lua_State *lua, const luaL_Reg *natives) {
  /* Nearly all that is loaded stays, so the first collection can wait. */
  lua_gc(lua, LUA_GCSTEP, -FIRST_COLLECTION_KB);
  luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(lua, natives, 0);
  lua_getglobal(lua, "package");
  lua_getfield(lua, -1, "searchers");
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -3, "stock_searchers");
  lua_createtable(lua, 2, 0);
  lua_rawgeti(lua, -2, 1);
  lua_rawseti(lua, -2, 1);
  lua_pushcfunction(lua, search_embedded);
  lua_rawseti(lua, -2, 2);
  lua_setfield(lua, -3, "searchers");
  lua_pop(lua, 3);
}

static int search_library(lua_State *lua) {
  return strncmp(luaL_checkstring(lua, 1), "gcm.", 4) == 0 ? search_embedded(lua) : 0;
}

void modules_offer(lua_State *lua, const luaL_Reg *natives) {
  int top = lua_gettop(lua);
  luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(lua, natives, 0);
  luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(lua, -1, "package") == LUA_TTABLE &&
      lua_getfield(lua, -1, "searchers") == LUA_TTABLE) {
    lua_pushcfunction(lua, search_library);
    lua_rawseti(lua, -2, luaL_len(lua, -2) + 1);
  }
  lua_settop(lua, top);
}
