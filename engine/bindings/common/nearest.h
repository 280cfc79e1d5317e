/* gcm.native.nearest: a function that finds the name which a misspelt one was meant to be. */
#pragma once

#include <lauxlib.h>

int luaopen_gcm_native_nearest(lua_State *lua);
