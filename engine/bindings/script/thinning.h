/* Thinning, for rows that are Lua tables or events. These may raise Lua errors. */
#pragma once

#include <lua.h>

#include "core/value.h"
#include "instruments/thinning.h"

/* The columns that thinning reads, besides `duration`. Each may be NULL. */
typedef struct ThinningAxes {
  const char *time;
  const char *rank;
  bool smallest; /* less matters more */
} ThinningAxes;

/* The names point into the table at `index`. */
ThinningAxes thinning_axes_at(lua_State *lua, int index);
RowGroup thinning_group_of_one(Value time, Value rank, Value duration, bool smallest);
/* The row on top may have been thinned before. */
RowGroup thinning_group_of_top(lua_State *lua, ThinningAxes axes);
/* Sets the keys that say what the row on top stands for. */
void thinning_describe_in_top(lua_State *lua, const RowGroup *group);
/* (rows, limit, axes) -> the rows that stay; those that stand for others are copies */
int thinning_thin(lua_State *lua);
