/* Between Lua values and the gcm_items of the public API. These raise Lua errors. */
#pragma once

#include <lauxlib.h>
#include <stdbool.h>

#include "gcm.h"

/* Whether a table is empty or has only the keys 1 to n. */
bool items_is_list(lua_State *lua, int index);
/* Whether it is a userdata that stands for a list, to be read with luaL_len and lua_geti. */
bool items_is_packed_list(lua_State *lua, int index);
/* Visits the value at `index`; false if the visitor stopped. */
bool items_walk(lua_State *lua, int index, const char *name, gcm_item_fn visit, void *context);
/* Builds nested tables item by item. The table at `open_index` lists those still open, and starts
 * with the one that takes the outermost items. */
void items_add(lua_State *lua, int open_index, const gcm_item *item);
