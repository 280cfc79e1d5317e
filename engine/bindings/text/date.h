#pragma once

#include <lauxlib.h>

int luaopen_gcm_native_date(lua_State *lua);
