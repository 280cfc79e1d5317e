/* Makes `require` find gcm's Lua library inside the binary. */
#pragma once

#include <lauxlib.h>

/* `natives` ends in a NULL name. Nothing is looked for in the current directory afterwards. */
void modules_install(lua_State *lua, const luaL_Reg *natives);

/* The same for a Lua state that is not gcm's own: its paths stay, and are searched first. */
void modules_offer(lua_State *lua, const luaL_Reg *natives);
