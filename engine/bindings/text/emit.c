/* s:event and s:emitter, and the functions that they return. */
#include <string.h>

#include "bindings/script/fields.h"
#include "bindings/script/queue.h"
#include "bindings/script/types.h"
#include "bindings/text/reading.h"

enum { QUEUE_LIMIT = 1 << 20 };

/* What gcm.symbol gives. A schema's `detail` is a list of them, ended by a NULL field. */
typedef struct Symbol {
  const char *field;
  int64_t value;
  const char *name;
} Symbol;

static Value find_symbol(const Event *event, const Field *field) {
  Value value = ((const Value *)event->payload)[field->offset];
  if (value.kind != VALUE_INTEGER)
    return value.kind == VALUE_TEXT ? value : value_nil();
  for (const Symbol *symbol = event->schema->detail; symbol->field; symbol++)
    if (symbol->value == value.integer && strcmp(symbol->field, field->name) == 0)
      return value_string(symbol->name);
  return value_nil();
}

static const SchemaOps schema_ops = {.symbol = find_symbol};

/* The upvalues are `s` and the schema. */
static int emit(lua_State *lua, Given given) {
  Reading *reading = reading_running(lua, lua_touserdata(lua, lua_upvalueindex(1)));
  Schema *schema = lua_touserdata(lua, lua_upvalueindex(2));
  EventQueue *queue = &reading->parsing.queue;
  if (queue->events.count == QUEUE_LIMIT)
    return script_error(lua, "more than the limit of %d events from one line", QUEUE_LIMIT);
  Event event = event_blank(schema);
  event.source = reading->parsing.source;
  script_fill_event(lua, &queue->payloads, &event, given);
  reading_ensure(lua, reading, parsing_emit(&reading->parsing, &event));
  return 0;
}

/* (fields, header) */
static int emit_tables(lua_State *lua) {
  return emit(lua, lua_isnoneornil(lua, 2) ? (Given){.fields_index = 1}
                                           : (Given){.fields_index = 2, .own_index = 1});
}

static int emit_arguments(lua_State *lua) {
  return emit(lua, (Given){.arguments = lua_touserdata(lua, lua_upvalueindex(3))});
}

int reading_make_emitter(lua_State *lua) {
  enum { SELF = 1, TYPE, NAMES };
  const Source *source = reading_check(lua)->parsing.source;
  Schema *schema = script_push_field_list(lua, source, TYPE, NAMES);
  if (schema->source != source)
    return script_error(lua, "s:emitter takes a type that s:event has declared");
  lua_pushvalue(lua, SELF);
  lua_pushlightuserdata(lua, schema);
  lua_pushvalue(lua, -3);
  lua_pushcclosure(lua, emit_arguments, 3);
  return 1;
}

/* From a list of {field, value, name}. */
static const Symbol *copy_symbols(lua_State *lua, const Reading *reading, int index) {
  Arena *arena = &reading->parsing.source->recording->arena;
  Value list = script_to_value(lua, index, arena);
  size_t count = list.kind == VALUE_LIST ? list.size : 0;
  Symbol *symbols = arena_alloc(arena, count + 1, sizeof *symbols);
  reading_ensure(lua, reading, symbols);
  for (size_t at = 0; at < count; at++) {
    const Value *parts = list.items[at].items;
    symbols[at] = (Symbol){parts[0].text, parts[1].integer, parts[2].text};
  }
  return symbols;
}

int reading_declare(lua_State *lua) {
  enum { SELF = 1, TYPE, FIELDS, SYMBOLS, AUXILIARY, COUNTER };
  Reading *reading = reading_check(lua);
  const char *type = luaL_checkstring(lua, TYPE);
  luaL_checktype(lua, FIELDS, LUA_TTABLE);
  lua_settop(lua, FIELDS + 1);
  reading_call_runtime(lua, "describe_event", 2, 4);
  Schema description = {.name = type,
                        .ops = &schema_ops,
                        .detail = copy_symbols(lua, reading, SYMBOLS),
                        .auxiliary = lua_toboolean(lua, AUXILIARY),
                        .counter = lua_toboolean(lua, COUNTER)};
  Schema *schema = script_declare(lua, reading->parsing.source, description, FIELDS);
  reading_ensure(lua, reading, array_push(&reading->schemas, schema));
  lua_pushvalue(lua, SELF);
  lua_pushlightuserdata(lua, schema);
  lua_pushcclosure(lua, emit_tables, 2);
  return 1;
}
