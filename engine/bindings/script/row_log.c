/* gcm.native.row_log: the rows behind a script's unsorted table, and thinning. */
#include "instruments/row_log.h"

#include <math.h>
#include <string.h>

#include "bindings/common/record.h"
#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/packed.h"
#include "bindings/script/scopes.h"
#include "core/filter.h"
#include "instruments/instrument.h"

static const char NAME[] = "row log";
/* Fewer rows than this are handed over as Lua tables, which are quicker to read. */
enum { FEWEST_KEPT_PACKED = 1024 };

/* The columns that thinning reads. Each may be NULL. */
typedef struct Axes {
  const char *time;
  const char *rank;
  bool smallest; /* less matters more */
} Axes;

typedef struct Held {
  RowLog log;
  Packer packer; /* outlives the recording, with the packed lists that refer to it */
  Bytes row;     /* the one that is being added */
  Axes axes;
  uint64_t generation;
  size_t charged; /* to the scripts' memory */
  bool has_data;
} Held;

/* The name may point into a table that Lua keeps. */
static const char *name_in(lua_State *lua, int index, const char *key) {
  lua_getfield(lua, index, key);
  const char *name = lua_tostring(lua, -1);
  lua_pop(lua, 1);
  return name;
}

static Axes axes_at(lua_State *lua, int index) {
  return (Axes){name_in(lua, index, "time"), name_in(lua, index, "rank"),
                record_flag(lua, index, "smallest")};
}

static int64_t whole(Value number, int64_t otherwise) {
  if (number.kind == VALUE_REAL && fabs(number.real) < 9e18)
    return (int64_t)floor(number.real);
  return number.kind == VALUE_INTEGER ? number.integer : otherwise;
}

static RowGroup group_of_one(Value time, Value rank, Value duration, bool smallest) {
  RowGroup group = {.rank = -INFINITY, .count = 1, .duration = whole(duration, NO_TIME)};
  group.from = group.to = whole(time, NO_TIME);
  if (rank.kind == VALUE_INTEGER)
    rank = value_real((double)rank.integer);
  if (rank.kind == VALUE_REAL && !isnan(rank.real))
    group.rank = smallest ? -rank.real : rank.real;
  return group;
}

/* Of the row on top. */
static Value number_in(lua_State *lua, const char *column) {
  if (!column)
    return value_nil();
  bool is_number = lua_getfield(lua, -1, column) == LUA_TNUMBER;
  Value number = is_number ? script_to_scalar(lua, -1) : value_nil();
  lua_pop(lua, 1);
  return number;
}

/* The row on top may have been thinned before. */
static RowGroup group_of_top(lua_State *lua, Axes axes) {
  RowGroup group = group_of_one(number_in(lua, axes.time), number_in(lua, axes.rank),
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

static void describe_group_in_top(lua_State *lua, const RowGroup *group) {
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

/* (rows, limit, axes) -> the rows that stay; those that stand for others are copies */
static int thin(lua_State *lua) {
  size_t count = (size_t)luaL_len(lua, 1);
  Axes axes = axes_at(lua, 3);
  RowGroup *groups = lua_newuserdatauv(lua, count * sizeof *groups, 0);
  for (size_t i = 0; i < count; i++, lua_pop(lua, 1)) {
    lua_geti(lua, 1, (lua_Integer)i + 1);
    luaL_checktype(lua, -1, LUA_TTABLE);
    groups[i] = group_of_top(lua, axes);
    groups[i].row = i + 1;
  }
  count = thin_rows(groups, count, (size_t)luaL_checkinteger(lua, 2));
  lua_createtable(lua, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_geti(lua, 1, (lua_Integer)groups[i].row);
    if (groups[i].count > 1) {
      replace_top_by_copy(lua);
      describe_group_in_top(lua, &groups[i]);
    }
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static Held *held_at(lua_State *lua, int index) {
  Held *held = luaL_checkudata(lua, index, NAME);
  if (held->generation != script_of(lua)->generation)
    script_error(lua, "this table belongs to an earlier recording");
  return held;
}

static void charge(lua_State *lua, Held *held) {
  script_recharge(lua, &held->charged, held->log.size + packer_size(&held->packer));
}

static void store(lua_State *lua, Held *held, const RowTargets *targets, RowGroup group) {
  if (!row_log_add(&held->log, targets, &held->row, group))
    script_raise_no_memory(lua);
  charge(lua, held);
}

/* (log, copy_row, table, row): `copy_row(table, row)` is called only if the row is kept. */
static int add(lua_State *lua) {
  Held *held = held_at(lua, 1);
  const Script *script = script_of(lua);
  Booking booking = script_booking(lua);
  ScopeId scope = script->finishing ? script->finishing_scope : booking.scope;
  bool in_total = booking.included && (!script->finishing || scope == SCOPE_TOTAL);
  held->has_data = true;
  RowTargets targets;
  if (!row_log_offer(&held->log, in_total, scope, &targets))
    return script_raise_no_memory(lua);
  if (!targets.count)
    return 0;
  lua_call(lua, 2, 1);
  script_pack(lua, -1, &held->packer, &held->row);
  store(lua, held, &targets, held->log.thinned ? group_of_top(lua, held->axes) : (RowGroup){0});
  return 0;
}

typedef struct RowObserver {
  Subscriber subscriber;
  Recording *recording;
  Held *held;
  Value columns; /* a list of names */
  Value where;
} RowObserver;

typedef struct RowBinding {
  Binding binding;
  const RowObserver *observer;
  Filter filter;
  const Field **fields; /* for each column; NULL where this schema lacks it */
  Member *members;      /* room for a row */
  const char *misspelt; /* a column that no schema of the type has */
  const Field *time;
  const Field *rank;
  const Field *duration;
} RowBinding;

static Value read_if_any(Recording *recording, const Event *event, const Field *field) {
  return field ? event_read(recording, event, field) : value_nil();
}

static bool pack_event(const RowBinding *self, const Event *event) {
  const RowObserver *observer = self->observer;
  Value row = {.kind = VALUE_RECORD, .members = self->members};
  for (size_t i = 0; i < observer->columns.size; i++) {
    Value value = read_if_any(observer->recording, event, self->fields[i]);
    if (value.kind != VALUE_NIL)
      self->members[row.size++] = (Member){observer->columns.items[i].text, value};
  }
  observer->held->row.count = 0;
  return pack_value(&observer->held->packer, &observer->held->row, row);
}

static bool is_in_some_schema(const EventType *type, const char *name) {
  for (size_t i = 0; i < type->schemas.count; i++)
    if (schema_field(type->schemas.items[i], name))
      return true;
  return false;
}

/* As in a handler, an error jumps from here to script_deliver. */
static bool observe_event(Binding *binding, const Event *event) {
  const RowBinding *self = (const RowBinding *)binding;
  Recording *recording = self->observer->recording;
  Held *held = self->observer->held;
  lua_State *lua = recording->interpreter;
  if (self->filter.count && !filter_passes(recording, &self->filter, event))
    return true;
  if (self->misspelt && !is_in_some_schema(event->schema->type, self->misspelt))
    script_no_such_field(lua, event->schema->type, self->misspelt);
  held->has_data = true;
  Booking booking = {.included = true};
  if (!recording->scopes.plain &&
      !scopes_locate(recording, place_of_event(recording, event), &booking))
    return false;
  RowTargets targets;
  if (!row_log_offer(&held->log, booking.included, booking.scope, &targets) ||
      (targets.count && !pack_event(self, event)))
    return error_no_memory(&recording->error);
  if (targets.count)
    store(lua, held, &targets,
          group_of_one(read_if_any(recording, event, self->time),
                       read_if_any(recording, event, self->rank),
                       read_if_any(recording, event, self->duration), held->axes.smallest));
  return true;
}

static const Field *field_of_column(const RowBinding *self, const char *name) {
  Value columns = self->observer->columns;
  for (size_t i = 0; name && i < columns.size; i++)
    if (strcmp(columns.items[i].text, name) == 0)
      return self->fields[i];
  return NULL;
}

static bool bind_observer(Subscriber *subscriber, Schema *schema, Binding **binding) {
  const RowObserver *observer = (const RowObserver *)subscriber;
  Recording *recording = observer->recording;
  size_t count = observer->columns.size;
  RowBinding *self = arena_alloc(&recording->arena, 1, sizeof *self);
  const Field **fields = arena_alloc(&recording->arena, count, sizeof(const Field *));
  Member *members = arena_alloc(&recording->arena, count, sizeof *members);
  if (!self || !fields || !members)
    return error_no_memory(&recording->error);
  *self = (RowBinding){{observe_event}, observer, .fields = fields, .members = members};
  for (size_t i = 0; i < count; i++) {
    const char *name = observer->columns.items[i].text;
    fields[i] = filter_path(recording, schema, name);
    if (!fields[i] && !self->misspelt && !is_in_some_schema(schema->type, name))
      self->misspelt = name;
  }
  self->time = field_of_column(self, observer->held->axes.time);
  self->rank = field_of_column(self, observer->held->axes.rank);
  self->duration = field_of_column(self, "duration");
  if (!filter_resolve(recording, observer->where, schema, &self->filter))
    return false;
  *binding = self->filter.impossible ? NULL : &self->binding;
  return true;
}

/* (log, pattern, names of columns, where) */
static int observe(lua_State *lua) {
  Held *held = held_at(lua, 1);
  Recording *recording = script_recording(lua);
  Arena *arena = &recording->arena;
  RowObserver *observer = arena_alloc(arena, 1, sizeof *observer);
  if (!observer)
    return script_raise_no_memory(lua);
  *observer = (RowObserver){{script_to_value(lua, 2, arena).text, bind_observer, false},
                            recording,
                            held,
                            script_to_value(lua, 3, arena),
                            script_to_value(lua, 4, arena)};
  return dispatch_subscribe(recording, &observer->subscriber) ? 0
                                                              : script_raise_recording_error(lua);
}

/* The function that amends each row is at index 3. */
static void push_unpacked(lua_State *lua, const Held *held, const RowList *list) {
  lua_createtable(lua, (int)list->kept, 0);
  size_t offset = 0;
  for (size_t i = 0; i < list->kept; i++, offset = packed_item_end(&list->bytes, offset)) {
    lua_pushvalue(lua, 3);
    script_push_packed(lua, &held->packer, &list->bytes, offset);
    if (held->log.thinned && list->groups.items[i].count > 1)
      describe_group_in_top(lua, &list->groups.items[i]);
    lua_call(lua, 1, 1);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
}

/* (log, scope, amend) -> rows, how many more there were. The log forgets them. */
static int take(lua_State *lua) {
  Held *held = held_at(lua, 1);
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
  lua_pushboolean(lua, held_at(lua, 1)->has_data);
  return 1;
}

static int release(lua_State *lua) {
  Held *held = luaL_checkudata(lua, 1, NAME);
  row_log_free(&held->log);
  array_free(&held->row);
  script_recharge(lua, &held->charged, 0);
  return 0;
}

static int free_held(lua_State *lua) {
  release(lua);
  packer_free(&((Held *)lua_touserdata(lua, 1))->packer);
  return 0;
}

/* ({in_total =, in_scope =, thinned =, time =, rank =, smallest =}) -> log */
static int new_log(lua_State *lua) {
  RowLog log = {.most_in_total = (size_t)script_integer_field(lua, 1, "in_total", INT64_MAX),
                .most_in_scope = (size_t)script_integer_field(lua, 1, "in_scope", INT64_MAX),
                .thinned = (size_t)script_integer_field(lua, 1, "thinned", 0)};
  Axes axes = axes_at(lua, 1);
  Held *held = lua_newuserdatauv(lua, sizeof *held, 1);
  *held = (Held){.log = log, .axes = axes, .generation = script_of(lua)->generation};
  luaL_setmetatable(lua, NAME);
  lua_pushvalue(lua, 1);
  lua_setiuservalue(lua, -2, 1); /* which holds the names of the axes */
  lua_pushvalue(lua, -1);
  script_keep(lua);
  return 1;
}

int luaopen_gcm_native_row_log(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"new", new_log},       {"add", add},         {"observe", observe}, {"take", take},
      {"has_data", has_data}, {"release", release}, {"thin", thin},       {NULL, NULL}};
  luaL_newmetatable(lua, NAME);
  lua_pushcfunction(lua, free_held);
  lua_setfield(lua, -2, "__gc");
  luaL_newlib(lua, functions);
  return 1;
}
