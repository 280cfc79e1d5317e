/* The Lua module gcm.json; lua/meta/native/json.lua describes it. */
#pragma once

#include <lua.h>

int luaopen_gcm_json(lua_State *lua);
int json_encode(lua_State *lua);
