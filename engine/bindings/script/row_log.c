/* gcm.native.row_log: the rows behind a script's unsorted table, and thinning. */
#include "bindings/script/row_log.h"

#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/packed.h"
#include "bindings/script/scopes.h"

static const char NAME[] = "row log";
/* Fewer rows than this are handed over as Lua tables, which are quicker to read. */
enum { FEWEST_KEPT_PACKED = 1024 };

static HeldRows *check_current(lua_State *lua, HeldRows *held) {
  if (held->generation != script_of(lua)->generation)
    script_error(lua, "this table belongs to an earlier recording");
  return held;
}

HeldRows *held_rows_at(lua_State *lua, int index) {
  return check_current(lua, luaL_checkudata(lua, index, NAME));
}

static void charge(lua_State *lua, HeldRows *held) {
  script_recharge(lua, &held->charged, held->log.size + packer_size(&held->packer));
}

void held_rows_store(lua_State *lua, HeldRows *held, const RowTargets *targets, RowGroup group) {
  if (!row_log_add(&held->log, targets, &held->row, group))
    script_raise_no_memory(lua);
  charge(lua, held);
}

/* t:add(row). Its upvalues are the arguments of new_adder. */
static int add(lua_State *lua) {
  HeldRows *held = check_current(lua, lua_touserdata(lua, lua_upvalueindex(1)));
  const Script *script = script_of(lua);
  if (!lua_istable(lua, 1) || !(lua_istable(lua, 2) || lua_isuserdata(lua, 2)))
    return script_error(lua, "t:add takes a row, such as t:add{name = value}");
  Booking booking = script_booking(lua);
  ScopeId scope = script->finishing ? script->finishing_scope : booking.scope;
  bool in_total = booking.included && (!script->finishing || scope == SCOPE_TOTAL);
  held->has_data = true;
  RowTargets targets;
  if (!row_log_offer(&held->log, in_total, scope, &targets))
    return script_raise_no_memory(lua);
  if (!targets.count)
    return 0;
  lua_pushvalue(lua, lua_upvalueindex(2));
  lua_pushvalue(lua, lua_upvalueindex(3));
  lua_pushvalue(lua, 2);
  lua_call(lua, 2, 1);
  script_pack(lua, -1, &held->packer, &held->row);
  held_rows_store(lua, held, &targets,
                  held->log.thinned ? thinning_group_of_top(lua, held->axes) : (RowGroup){0});
  return 0;
}

/* (log, copy_row, table) -> add, which calls `copy_row(table, row)` only if the row is kept */
static int new_adder(lua_State *lua) {
  held_rows_at(lua, 1);
  lua_pushcclosure(lua, add, 3);
  return 1;
}

/* The function that amends each row is at index 3. */
static void push_unpacked(lua_State *lua, const HeldRows *held, const RowList *list) {
  lua_createtable(lua, (int)list->kept, 0);
  size_t offset = 0;
  for (size_t i = 0; i < list->kept; i++, offset = packed_item_end(&list->bytes, offset)) {
    lua_pushvalue(lua, 3);
    script_push_packed(lua, &held->packer, &list->bytes, offset);
    if (held->log.thinned && list->groups.items[i].count > 1)
      thinning_describe_in_top(lua, &list->groups.items[i]);
    lua_call(lua, 1, 1);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
}

/* (log, scope, amend) -> rows, how many more there were. The log forgets them. */
static int take(lua_State *lua) {
  HeldRows *held = held_rows_at(lua, 1);
  RowList *list = row_log_finish(&held->log, (ScopeId)luaL_checkinteger(lua, 2));
  if (!list) {
    lua_newtable(lua);
    lua_pushinteger(lua, 0);
    return 2;
  }
  Bytes *bytes = &list->bytes;
  if (list->kept < FEWEST_KEPT_PACKED || held->log.thinned || held->packer.has_stacks) {
    push_unpacked(lua, held, list);
  } else {
    held->log.size -= bytes->capacity;
    charge(lua, held);
    script_push_packed_list(lua, &held->packer, bytes, 1, 3);
  }
  lua_pushinteger(lua, (lua_Integer)list->omitted);
  row_log_drop(&held->log, list);
  charge(lua, held);
  return 2;
}

/* (log) -> whether it was given a row */
static int has_data(lua_State *lua) {
  lua_pushboolean(lua, held_rows_at(lua, 1)->has_data);
  return 1;
}

static int release(lua_State *lua) {
  HeldRows *held = luaL_checkudata(lua, 1, NAME);
  row_log_free(&held->log);
  array_free(&held->row);
  script_recharge(lua, &held->charged, 0);
  return 0;
}

static int free_held(lua_State *lua) {
  release(lua);
  packer_free(&((HeldRows *)lua_touserdata(lua, 1))->packer);
  return 0;
}

/* ({in_total =, in_scope =, thinned =, time =, rank =, smallest =}) -> log */
static int new_log(lua_State *lua) {
  RowLog log = {.most_in_total = (size_t)script_integer_field(lua, 1, "in_total", INT64_MAX),
                .most_in_scope = (size_t)script_integer_field(lua, 1, "in_scope", INT64_MAX),
                .thinned = (size_t)script_integer_field(lua, 1, "thinned", 0)};
  ThinningAxes axes = thinning_axes_at(lua, 1);
  HeldRows *held = lua_newuserdatauv(lua, sizeof *held, 1);
  *held = (HeldRows){.log = log, .axes = axes, .generation = script_of(lua)->generation};
  luaL_setmetatable(lua, NAME);
  lua_pushvalue(lua, 1);
  lua_setiuservalue(lua, -2, 1); /* which holds the names of the axes */
  lua_pushvalue(lua, -1);
  script_keep(lua);
  return 1;
}

int luaopen_gcm_native_row_log(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"new", new_log},       {"adder", new_adder}, {"observe", held_rows_observe}, {"take", take},
      {"has_data", has_data}, {"release", release}, {"thin", thinning_thin},        {NULL, NULL}};
  luaL_newmetatable(lua, NAME);
  lua_pushcfunction(lua, free_held);
  lua_setfield(lua, -2, "__gc");
  luaL_newlib(lua, functions);
  return 1;
}
