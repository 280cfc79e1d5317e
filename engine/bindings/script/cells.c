#include "bindings/script/cells.h"

#include <lauxlib.h>

#include "bindings/common/record.h"
#include "bindings/script/fields.h"

static void push_cell(lua_State *lua, const Cell *cell, int further_fields) {
  lua_createtable(lua, 0, 4 + further_fields);
  script_set_field(lua, "count", value_integer((int64_t)cell->count));
  script_set_field(lua, "total", cell->total);
  script_set_field(lua, "min", cell->min);
  script_set_field(lua, "max", cell->max);
}

/* In the table on top. */
static void add_to_bucket(lua_State *lua, uint64_t bucket, uint64_t count) {
  lua_rawgeti(lua, -1, (lua_Integer)bucket);
  lua_pushinteger(lua, lua_tointeger(lua, -1) + (lua_Integer)count);
  lua_rawseti(lua, -3, (lua_Integer)bucket);
  lua_pop(lua, 1);
}

/* Sets `buckets` in the table on top, to those of the cells from `first` until before `end`. */
static void set_buckets(lua_State *lua, const Cell *first, const Cell *end) {
  lua_createtable(lua, 0, first->buckets ? (int)first->buckets->count : 1);
  for (const Cell *cell = first; cell != end; cell = cell->older) {
    if (!cell->buckets)
      add_to_bucket(lua, bucket_of(cell->min), cell->count);
    for (size_t i = 0; cell->buckets && i < cell->buckets->capacity; i++)
      if (cell->buckets->slots[i].value)
        add_to_bucket(lua, cell->buckets->slots[i].key, cell->buckets->slots[i].value);
  }
  lua_setfield(lua, -2, "buckets");
}

int script_list_cells(lua_State *lua) {
  const Cells *all = script_cells_at(lua, 1);
  const Cell *cell = cells_newest(all, (ScopeId)luaL_checkinteger(lua, 2));
  lua_createtable(lua, cell != NULL, 0);
  for (lua_Integer count = 1; cell; cell = cell->older) {
    push_cell(lua, cell, 2);
    script_set_field(lua, "keys",
                     (Value){.kind = VALUE_LIST, .size = cell->key_count, .items = cell->keys});
    if (all->bucketed)
      set_buckets(lua, cell, cell->older);
    lua_rawseti(lua, -2, count++);
  }
  return 1;
}

int script_fold_cells(lua_State *lua) {
  const Cells *all = script_cells_at(lua, 1);
  const Cell *first = cells_newest(all, (ScopeId)luaL_checkinteger(lua, 2));
  lua_createtable(lua, first != NULL, 0);
  if (!first)
    return 1;
  Cell whole = {0};
  for (const Cell *cell = first; cell; cell = cell->older)
    cell_absorb(&whole, cell);
  push_cell(lua, &whole, 0);
  if (all->bucketed && whole.count > 2 && lua_toboolean(lua, 3))
    set_buckets(lua, first, NULL);
  lua_rawseti(lua, -2, 1);
  return 1;
}

/* One of the instruments that make a keyed table, and the columns that take its cells' members. */
typedef struct JoinedPart {
  const Cells *cells;
  const char *total;
  const char *count;
  const char *min;
  const char *max;
} JoinedPart;

/* In the row on top. Without a cell, the sum and the count are 0. */
static void set_aggregates(lua_State *lua, const JoinedPart *part, const Cell *cell) {
  if (part->total)
    script_set_field(lua, part->total, cell ? cell->total : value_integer(0));
  if (part->count)
    script_set_field(lua, part->count, value_integer(cell ? (int64_t)cell->count : 0));
  if (part->min && cell)
    script_set_field(lua, part->min, cell->min);
  if (part->max && cell)
    script_set_field(lua, part->max, cell->max);
}

/* The names of the keys are at index 3. */
static void push_joined_row(lua_State *lua, const JoinedPart *parts, size_t count,
                            const Cell *cell) {
  lua_createtable(lua, 0, (int)(cell->key_count + count + 2));
  for (uint32_t i = 0; i < cell->key_count; i++) {
    lua_rawgeti(lua, 3, (lua_Integer)i + 1);
    script_push_value(lua, cell->keys[i]);
    lua_rawset(lua, -3);
  }
  for (size_t i = 0; i < count; i++)
    set_aggregates(lua, &parts[i], cells_find_like(parts[i].cells, cell));
}

int script_join_cells(lua_State *lua) {
  size_t count = lua_rawlen(lua, 1);
  ScopeId scope = (ScopeId)luaL_checkinteger(lua, 2);
  JoinedPart *parts = lua_newuserdatauv(lua, count * sizeof *parts, 0);
  for (size_t i = 0; i < count; i++, lua_pop(lua, 3)) {
    lua_rawgeti(lua, 1, (lua_Integer)i + 1);
    lua_rawgeti(lua, -1, 1);
    lua_rawgeti(lua, -2, 2);
    parts[i] = (JoinedPart){script_cells_at(lua, -2), record_text(lua, -1, "total"),
                            record_text(lua, -1, "count"), record_text(lua, -1, "min"),
                            record_text(lua, -1, "max")};
  }
  lua_newtable(lua);
  lua_Integer rows = 0;
  for (size_t i = 0; i < count; i++)
    for (const Cell *cell = cells_newest(parts[i].cells, scope); cell; cell = cell->older) {
      size_t first = 0;
      while (first < i && !cells_find_like(parts[first].cells, cell))
        first++;
      if (first == i) {
        push_joined_row(lua, parts, count, cell);
        lua_rawseti(lua, -2, ++rows);
      }
    }
  return 1;
}
