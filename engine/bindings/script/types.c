/* gcm.native.types: declares event types, and tells which ones the recording has. */
#include "bindings/script/types.h"

#include <string.h>

#include "bindings/common/record.h"
#include "bindings/script/natives.h"
#include "core/nested.h"

static const struct {
  const char *name;
  Unit unit;
  ValueKind kind;
} UNITS[] = {
    {"ns", UNIT_NS, VALUE_INTEGER},       {"time", UNIT_TIME, VALUE_INTEGER},
    {"bytes", UNIT_BYTES, VALUE_INTEGER}, {"count", UNIT_COUNT, VALUE_INTEGER},
    {"ratio", UNIT_RATIO, VALUE_REAL},    {"address", UNIT_ADDRESS, VALUE_INTEGER},
    {"id", UNIT_NONE, VALUE_INTEGER},     {"real", UNIT_NONE, VALUE_REAL},
    {"text", UNIT_NONE, VALUE_TEXT},      {"boolean", UNIT_NONE, VALUE_BOOLEAN},
    {"table", UNIT_NONE, VALUE_RECORD},   {"list", UNIT_NONE, VALUE_LIST},
    {"stack", UNIT_NONE, VALUE_STACK},    {"any", UNIT_NONE, VALUE_NIL},
};

static Field parse_field(lua_State *lua, Recording *recording, const char *text, size_t index) {
  const char *colon = strrchr(text, ':');
  for (size_t i = 0; colon && i < COUNT_OF(UNITS); i++) {
    if (strcmp(UNITS[i].name, colon + 1) != 0)
      continue;
    const char *name = intern(&recording->strings, text, (size_t)(colon - text));
    if (!name)
      script_raise_no_memory(lua);
    return (Field){name, UNITS[i].kind, UNITS[i].unit, FIELD_VALUE, (uint32_t)index, 0, NULL};
  }
  script_error(lua,
               "the field `%s` needs one of the units ns, time, bytes, count, ratio, address, "
               "id, text, boolean, table or stack",
               text);
  __builtin_unreachable();
}

Schema *script_declare(lua_State *lua, Source *source, Schema description, int fields_index) {
  Recording *recording = script_recording(lua);
  fields_index = lua_absindex(lua, fields_index);
  description.field_count = lua_rawlen(lua, fields_index);
  Field *fields = lua_newuserdatauv(lua, description.field_count * sizeof *fields, 0);
  for (size_t i = 0; i < description.field_count; i++, lua_pop(lua, 1)) {
    lua_rawgeti(lua, fields_index, (lua_Integer)i + 1);
    fields[i] = parse_field(lua, recording, luaL_checkstring(lua, -1), i);
  }
  description.fields = fields;
  Schema *schema = dispatch_declare(recording, source, &description);
  if (!schema)
    script_raise_recording_error(lua);
  lua_pop(lua, 1);
  return schema;
}

/* (name, {fields =, exclusive =, amount =, raw =}). A raw type belongs to the first input. */
static int declare(lua_State *lua) {
  const Recording *recording = script_recording(lua);
  Source *source = record_flag(lua, 2, "raw") ? recording->sources.items[0] : NULL;
  lua_getfield(lua, 2, "fields");
  EventType *type =
      script_declare(lua, source, (Schema){.name = luaL_checkstring(lua, 1)}, -1)->type;
  type->exclusive |= record_flag(lua, 2, "exclusive");
  type->amount |= record_flag(lua, 2, "amount");
  return 0;
}

static const char *unit_name(const Field *field) {
  for (size_t i = 0; i < COUNT_OF(UNITS); i++)
    if (UNITS[i].unit == field->unit && (field->unit != UNIT_NONE || UNITS[i].kind == field->kind))
      return UNITS[i].name;
  return "any";
}

/* Adds to the list on top the fields that it lacks; the table below it has those that it has. */
static void list_fields(lua_State *lua, const Schema *schema) {
  for (size_t i = 0; i < schema->field_count; i++) {
    const Field *field = &schema->fields[i];
    bool listed = lua_getfield(lua, -2, field->name) != LUA_TNIL;
    lua_pop(lua, 1);
    if (listed)
      continue;
    lua_createtable(lua, 0, 3);
    lua_pushstring(lua, field->name);
    lua_setfield(lua, -2, "name");
    lua_pushstring(lua, unit_name(field));
    lua_setfield(lua, -2, "unit");
    if (!schema->source && schema->fields_seen && !(schema->fields_seen >> (i & 63) & 1)) {
      lua_pushboolean(lua, true);
      lua_setfield(lua, -2, "absent");
    }
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -4, field->name);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
  }
}

static const EventType *find(lua_State *lua) {
  return dispatch_find_type(&script_recording(lua)->dispatch, luaL_checkstring(lua, 1));
}

/* (name) -> fields by name, fields in order */
static int fields(lua_State *lua) {
  const EventType *type = find(lua);
  lua_newtable(lua);
  lua_newtable(lua);
  for (size_t i = 0; type && i < type->schemas.count; i++)
    list_fields(lua, type->schemas.items[i]);
  return 2;
}

/* (name, field) -> the field's unit, if the type has it */
static int unit(lua_State *lua) {
  const EventType *type = find(lua);
  for (size_t i = 0; type && i < type->schemas.count; i++) {
    const Field *field = schema_field(type->schemas.items[i], luaL_checkstring(lua, 2));
    if (field) {
      lua_pushstring(lua, unit_name(field));
      return 1;
    }
  }
  return 0;
}

/* (name) -> supplied, wanted, count, origin */
static int status(lua_State *lua) {
  const EventType *type = find(lua);
  if (!type || !type->schemas.count)
    return 0;
  bool wanted = false;
  uint64_t count = 0;
  for (size_t i = 0; i < type->schemas.count; i++) {
    wanted |= type->schemas.items[i]->wanted;
    count += type->schemas.items[i]->count;
  }
  const Schema *first = type->schemas.items[0];
  lua_pushboolean(lua, type->supplied || count);
  lua_pushboolean(lua, wanted);
  lua_pushinteger(lua, (lua_Integer)count);
  lua_pushstring(lua, !first->source ? "uniform" : first->auxiliary ? "auxiliary" : "raw");
  return 4;
}

/* In the set on top, a name stays false once it has been found. */
static void note_search(lua_State *lua, const char *name, bool found, bool missed) {
  bool is_new = lua_getfield(lua, -1, name) == LUA_TNIL;
  lua_pop(lua, 1);
  if (found || (missed && is_new)) {
    lua_pushboolean(lua, !found);
    lua_setfield(lua, -2, name);
  }
}

/* (name) -> the set of header fields and paths that were looked for in its events, and in none
 * found */
static int never_found(lua_State *lua) {
  const EventType *type = find(lua);
  lua_newtable(lua);
  for (size_t i = 0; type && i < type->schemas.count; i++) {
    const Schema *schema = type->schemas.items[i];
    for (unsigned header = 0; header < HEADER_FIELD_COUNT; header++)
      note_search(lua, header_fields[header].name, schema->headers_found >> header & 1,
                  schema->headers_missed >> header & 1);
    for (const NestedField *nested = schema->nested; nested; nested = nested->next)
      note_search(lua, nested->field.name, nested->found, nested->missed);
  }
  return 1;
}

/* (name) -> the set of fields for whose numbers a name was looked for, and never found */
static int never_named(lua_State *lua) {
  const EventType *type = find(lua);
  lua_newtable(lua);
  for (size_t i = 0; type && i < type->schemas.count; i++) {
    const Schema *schema = type->schemas.items[i];
    for (size_t j = 0; j < schema->field_count; j++)
      note_search(lua, schema->fields[j].name, schema->named >> (j & 63) & 1,
                  schema->unnamed >> (j & 63) & 1);
  }
  return 1;
}

/* (glob) -> names */
static int matching(lua_State *lua) {
  const Dispatch *dispatch = &script_recording(lua)->dispatch;
  const char *pattern = luaL_checkstring(lua, 1);
  lua_Integer count = 0;
  lua_newtable(lua);
  for (size_t i = 0; i < dispatch->types.count; i++)
    if (glob_matches(pattern, dispatch->types.items[i]->name)) {
      lua_pushstring(lua, dispatch->types.items[i]->name);
      lua_rawseti(lua, -2, ++count);
    }
  return 1;
}

static int supply(lua_State *lua) {
  return recording_supplies(script_recording(lua), luaL_checkstring(lua, 1))
             ? 0
             : script_raise_recording_error(lua);
}

int luaopen_gcm_native_types(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"declare", declare},         {"fields", fields}, {"status", status},
      {"matching", matching},       {"supply", supply}, {"never_found", never_found},
      {"never_named", never_named}, {"unit", unit},     {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
