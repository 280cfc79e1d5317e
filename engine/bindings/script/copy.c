/* gcm.copy, gcm.field and gcm.symbol on the event being handled. lua/gcm/script/copies.lua does
 * the same for copies. */
#include <string.h>

#include "bindings/script/fields.h"
#include "bindings/script/view.h"

static void set_field(lua_State *lua, const Script *script, const Field *field) {
  script_set_field(lua, field->name, event_read(script->recording, script->event, field));
}

static void push_own_fields(lua_State *lua, const Script *script) {
  const Schema *schema = script->event->schema;
  lua_createtable(lua, 0, (int)schema->field_count);
  for (size_t i = 0; i < schema->field_count; i++)
    set_field(lua, script, &schema->fields[i]);
}

static void push_shape(lua_State *lua, Schema *schema) {
  if (!schema->copy_shape) {
    script_require(lua, "gcm.script.copies");
    lua_getfield(lua, -1, "shape");
    lua_pushstring(lua, schema->name);
    lua_call(lua, 1, 1);
    schema->copy_shape = script_keep(lua);
    lua_pop(lua, 1);
  }
  lua_rawgeti(lua, LUA_REGISTRYINDEX, schema->copy_shape);
}

static Value symbol_of(const Event *event, const Field *field) {
  const SchemaOps *ops = event->schema->ops;
  bool named = field && field->layout != FIELD_HEADER && ops && ops->symbol;
  return named ? ops->symbol(event, field) : value_nil();
}

/* The copy and its shape are on top. */
static void keep_symbols(lua_State *lua, const Event *event) {
  int shape = lua_gettop(lua);
  for (size_t i = 0; i < event->schema->field_count; i++) {
    Value symbol = symbol_of(event, &event->schema->fields[i]);
    if (symbol.kind == VALUE_NIL)
      continue;
    if (lua_gettop(lua) == shape) {
      lua_getfield(lua, shape, "symbols");
      lua_pushvalue(lua, shape - 1);
      lua_newtable(lua);
    }
    script_push_value(lua, symbol);
    lua_setfield(lua, -2, event->schema->fields[i].name);
  }
  if (lua_gettop(lua) > shape)
    lua_rawset(lua, -3);
  lua_settop(lua, shape);
}

int view_copy(lua_State *lua) {
  const View *view = view_at(lua, 1);
  const Script *script = script_of(lua);
  if (!view)
    return 0;
  if (view == &script->handler->args) {
    push_own_fields(lua, script);
    return 1;
  }
  Schema *schema = script->event->schema;
  bool clash = false;
  lua_createtable(lua, 0, (int)schema->field_count + HEADER_FIELD_COUNT);
  for (size_t i = 0; i < HEADER_FIELD_COUNT; i++)
    set_field(lua, script, &header_fields[i]);
  for (size_t i = 0; i < schema->field_count; i++) {
    if (header_field(schema->fields[i].name) || strcmp(schema->fields[i].name, "args") == 0)
      clash = true;
    else
      set_field(lua, script, &schema->fields[i]);
  }
  if (clash) {
    push_own_fields(lua, script);
    lua_setfield(lua, -2, "args");
  }
  push_shape(lua, schema);
  keep_symbols(lua, script->event);
  lua_setmetatable(lua, -2);
  return 1;
}

/* Replaces the name on top by that member of the value at index 1. For an event it may be a path.
 */
static int get_member(lua_State *lua, bool is_event) {
  const Script *script = script_of(lua);
  const char *name = lua_tostring(lua, -1);
  const Field *field = NULL;
  if (is_event && name && strchr(name, '.'))
    field = filter_path(script->recording, script->event->schema, name);
  if (!field)
    return lua_gettable(lua, 1);
  lua_pop(lua, 1);
  script_push_value(lua, event_read(script->recording, script->event, field));
  return lua_type(lua, -1);
}

/* (value, names) -> a table of just the size that those members take */
int view_pick(lua_State *lua) {
  int count = (int)lua_rawlen(lua, 2), present = 0;
  lua_settop(lua, 2);
  luaL_checkstack(lua, count + 3, "too many columns");
  bool is_event = view_at(lua, 1) != NULL;
  for (int i = 1; i <= count; i++) {
    lua_rawgeti(lua, 2, i);
    present += get_member(lua, is_event) != LUA_TNIL;
  }
  lua_createtable(lua, 0, present);
  for (int i = 1; i <= count; i++)
    if (!lua_isnil(lua, 2 + i)) {
      lua_rawgeti(lua, 2, i);
      lua_pushvalue(lua, 2 + i);
      lua_rawset(lua, -3);
    }
  return 1;
}

int view_optional_field(lua_State *lua) {
  const View *view = view_at(lua, 1);
  const Script *script = script_of(lua);
  if (!view)
    return 0;
  const Field *field = view_field(script, view, luaL_checkstring(lua, 2));
  lua_pushboolean(lua, true);
  script_push_value(lua, field ? event_read(script->recording, script->event, field) : value_nil());
  return 2;
}

int view_symbol(lua_State *lua) {
  if (!view_at(lua, 1))
    return 0;
  const Script *script = script_of(lua);
  const char *name = luaL_checkstring(lua, 2);
  const Field *field = schema_field(script->event->schema, name);
  if (!field && !header_field(name))
    return script_no_such_field(lua, script->event->schema->type, name);
  Value symbol = symbol_of(script->event, field);
  Value value = field ? event_read(script->recording, script->event, field) : value_nil();
  lua_pushboolean(lua, true);
  /* A text form of a trace holds the name itself. */
  script_push_value(lua, symbol.kind == VALUE_NIL && value.kind == VALUE_TEXT ? value : symbol);
  return 2;
}
