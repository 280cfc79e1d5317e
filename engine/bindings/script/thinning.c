#include "bindings/script/thinning.h"

#include <lauxlib.h>
#include <math.h>

#include "bindings/common/record.h"
#include "bindings/script/fields.h"

ThinningAxes thinning_axes_at(lua_State *lua, int index) {
  return (ThinningAxes){record_text(lua, index, "time"), record_text(lua, index, "rank"),
                        record_flag(lua, index, "smallest")};
}

static int64_t whole(Value number, int64_t otherwise) {
  if (number.kind == VALUE_REAL && fabs(number.real) < 9e18)
    return (int64_t)floor(number.real);
  return number.kind == VALUE_INTEGER ? number.integer : otherwise;
}

RowGroup thinning_group_of_one(Value time, Value rank, Value duration, bool smallest) {
  RowGroup group = {.rank = -INFINITY, .count = 1, .duration = whole(duration, NO_TIME)};
  group.from = group.to = whole(time, NO_TIME);
  if (rank.kind == VALUE_INTEGER)
    rank = value_real((double)rank.integer);
  if (rank.kind == VALUE_REAL && !isnan(rank.real))
    group.rank = smallest ? -rank.real : rank.real;
  return group;
}

/* Reads a column of the row on top. */
static Value number_in(lua_State *lua, const char *column) {
  if (!column)
    return value_nil();
  bool is_number = lua_getfield(lua, -1, column) == LUA_TNUMBER;
  Value number = is_number ? script_to_scalar(lua, -1) : value_nil();
  lua_pop(lua, 1);
  return number;
}

RowGroup thinning_group_of_top(lua_State *lua, ThinningAxes axes) {
  RowGroup group = thinning_group_of_one(number_in(lua, axes.time), number_in(lua, axes.rank),
                                         number_in(lua, "duration"), axes.smallest);
  int64_t count = whole(number_in(lua, "stands_for"), 1);
  if (count <= 1)
    return group;
  group.count = count;
  group.duration = whole(number_in(lua, "stands_for_time"), group.duration);
  group.from = whole(number_in(lua, "stands_from"), group.from);
  group.to = whole(number_in(lua, "stands_to"), group.to);
  return group;
}

void thinning_describe_in_top(lua_State *lua, const RowGroup *group) {
  record_set_integer(lua, "stands_for", group->count);
  if (group->duration != NO_TIME)
    record_set_integer(lua, "stands_for_time", group->duration);
  if (group->from != NO_TIME) {
    record_set_integer(lua, "stands_from", group->from);
    record_set_integer(lua, "stands_to", group->to);
  }
}

static void replace_top_by_copy(lua_State *lua) {
  lua_newtable(lua);
  for (lua_pushnil(lua); lua_next(lua, -3); lua_rawset(lua, -4)) {
    lua_pushvalue(lua, -2);
    lua_insert(lua, -2);
  }
  lua_replace(lua, -2);
}

int thinning_thin(lua_State *lua) {
  size_t count = (size_t)luaL_len(lua, 1);
  ThinningAxes axes = thinning_axes_at(lua, 3);
  RowGroup *groups = lua_newuserdatauv(lua, count * sizeof *groups, 0);
  for (size_t i = 0; i < count; i++, lua_pop(lua, 1)) {
    lua_geti(lua, 1, (lua_Integer)i + 1);
    luaL_checktype(lua, -1, LUA_TTABLE);
    groups[i] = thinning_group_of_top(lua, axes);
    groups[i].row = i + 1;
  }
  count = thin_rows(groups, count, (size_t)luaL_checkinteger(lua, 2));
  lua_createtable(lua, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_geti(lua, 1, (lua_Integer)groups[i].row);
    if (groups[i].count > 1) {
      replace_top_by_copy(lua);
      thinning_describe_in_top(lua, &groups[i]);
    }
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  return 1;
}
