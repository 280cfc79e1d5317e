/* gcm.native.jobs: further engines that read traces on threads of their own. */
#pragma once

#include <lua.h>

int luaopen_gcm_native_jobs(lua_State *lua);
