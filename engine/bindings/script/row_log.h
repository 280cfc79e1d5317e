/* The rows behind a script's unsorted table. These may raise Lua errors. */
#pragma once

#include "bindings/script/script.h"
#include "bindings/script/thinning.h"
#include "instruments/row_log.h"

typedef struct HeldRows {
  RowLog log;
  Packer packer; /* outlives the recording, with the packed lists that refer to it */
  Bytes row;     /* the one that is being added */
  ThinningAxes axes;
  uint64_t generation;
  size_t charged; /* to the scripts' memory */
  bool has_data;
} HeldRows;

HeldRows *held_rows_at(lua_State *lua, int index);
/* Adds `held->row`. */
void held_rows_store(lua_State *lua, HeldRows *held, const RowTargets *targets, RowGroup group);

/* row_observer.c: (log, pattern, names of columns, where) */
int held_rows_observe(lua_State *lua);
