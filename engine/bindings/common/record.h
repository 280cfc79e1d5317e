/* The members of Lua tables that serve as records. These may raise Lua errors. */
#pragma once

#include <lua.h>
#include <stdbool.h>

static inline bool record_flag(lua_State *lua, int index, const char *name) {
  lua_getfield(lua, index, name);
  bool flag = lua_toboolean(lua, -1);
  lua_pop(lua, 1);
  return flag;
}

/* The member is a text, which stays valid as long as it is in the table, or nil. */
static inline const char *record_text(lua_State *lua, int index, const char *name) {
  lua_getfield(lua, index, name);
  const char *text = lua_tostring(lua, -1);
  lua_pop(lua, 1);
  return text;
}

/* In the table on top. */
static inline void record_set_integer(lua_State *lua, const char *name, lua_Integer value) {
  lua_pushinteger(lua, value);
  lua_setfield(lua, -2, name);
}
