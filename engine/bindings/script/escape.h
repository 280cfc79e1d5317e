#pragma once

#include <lua.h>
#include <stdbool.h>

/* Whether the function on top provably does nothing with its first argument but read its fields.
 * Such a handler cannot tell a reused table from a new one, so the answer changes only the speed.
 */
bool script_only_reads_argument(lua_State *lua);
