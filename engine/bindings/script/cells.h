/* What instruments hold, as Lua tables. These may raise Lua errors. */
#pragma once

#include <lua.h>

#include "instruments/cells.h"

/* instrument.c: the cells of the instrument at `index`. */
const Cells *script_cells_at(lua_State *lua, int index);

/* (instrument, scope) -> {{keys =, count =, total =, min =, max =, buckets =}...} */
int script_list_cells(lua_State *lua);
/* (instrument, scope, for_percentiles) -> a list of one cell that has no keys and holds all the
 * others, or of none. It has buckets only if percentiles need them. */
int script_fold_cells(lua_State *lua);
/* ({{instrument, {total =, count =, min =, max =}}...}, scope, names of the keys) -> a row for each
 * combination of keys that any of the instruments has */
int script_join_cells(lua_State *lua);
