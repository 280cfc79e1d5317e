/* The Lua module gcm.native.counters, which lua/gcm/counters/ builds on. */
#pragma once

#include <lua.h>

#include "os/meter.h"

void counters_define_meter(lua_State *lua);
/* Makes the userdata that `native.meter` returns; it frees its Meter when closed or collected. */
int counters_new_meter(lua_State *lua);
Meter *counters_check_meter(lua_State *lua, int index);

int luaopen_gcm_native_counters(lua_State *lua);
