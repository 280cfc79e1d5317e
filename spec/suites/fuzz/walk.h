/* Reads all that a source can tell about its events, without entering Lua. */
#pragma once

#include <lua.h>

/* A Lua function of a glob: subscribes to those events of the open recording, and reads each one's
 * fields, their symbols and the names of its frames. */
int walk_events(lua_State *lua);
