/* The Lua module gcm.system: what only the command needs from its process.
 * lua/meta/native/system.lua describes it. */
#pragma once

#include <lua.h>

int luaopen_gcm_system(lua_State *lua);
