#include "bindings/script/fields.h"

#include "base/nearest.h"
#include "bindings/common/items.h"
#include "bindings/script/script.h"

static void push_nested(lua_State *lua, Value value) {
  bool list = value.kind == VALUE_LIST;
  luaL_checkstack(lua, 3, NULL);
  lua_createtable(lua, list ? (int)value.size : 0, list ? 0 : (int)value.size);
  for (uint32_t i = 0; i < value.size; i++) {
    script_push_value(lua, list ? value.items[i] : value.members[i].value);
    if (list)
      lua_rawseti(lua, -2, (lua_Integer)i + 1);
    else
      lua_setfield(lua, -2, value.members[i].name);
  }
}

void script_push_value(lua_State *lua, Value value) {
  if (value.kind == VALUE_INTEGER)
    lua_pushinteger(lua, value.integer);
  else if (value.kind == VALUE_TEXT)
    lua_pushlstring(lua, value.text, value.size);
  else if (value.kind == VALUE_NIL)
    lua_pushnil(lua);
  else if (value.kind == VALUE_REAL)
    lua_pushnumber(lua, value.real);
  else if (value.kind == VALUE_BOOLEAN)
    lua_pushboolean(lua, value.integer != 0);
  else if (value.kind == VALUE_STACK)
    lua_pushlightuserdata(lua, (void *)(uintptr_t)value.stack);
  else
    push_nested(lua, value);
}

void script_set_field(lua_State *lua, const char *name, Value value) {
  if (value.kind == VALUE_NIL)
    return;
  script_push_value(lua, value);
  lua_setfield(lua, -2, name);
}

int64_t script_integer_field(lua_State *lua, int index, const char *name, int64_t otherwise) {
  if (lua_getfield(lua, index, name) != LUA_TNIL) {
    int is_integer;
    otherwise = lua_tointegerx(lua, -1, &is_integer);
    if (!is_integer)
      script_error(lua, "`%s` must be an integer", name);
  }
  lua_pop(lua, 1);
  return otherwise;
}

static void *allocated(lua_State *lua, void *memory) {
  if (!memory) {
    script_raise_no_memory(lua);
    __builtin_unreachable();
  }
  return memory;
}

static Value to_value(lua_State *lua, int index, Arena *arena, int depth);

static Value to_nested(lua_State *lua, int index, Arena *arena, int depth) {
  if (depth >= VALUE_DEPTH_LIMIT)
    script_error(lua, "a value nests deeper than the limit of %d", (int)VALUE_DEPTH_LIMIT);
  luaL_checkstack(lua, 4, NULL);
  bool is_packed = !lua_istable(lua, index);
  uint32_t count = is_packed ? (uint32_t)luaL_len(lua, index) : 0;
  if (!is_packed)
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
      count++;
  if (is_packed || count == lua_rawlen(lua, index)) {
    Value *items = allocated(lua, arena_alloc(arena, count, sizeof *items));
    for (uint32_t i = 0; i < count; i++, lua_pop(lua, 1)) {
      (is_packed ? lua_geti : lua_rawgeti)(lua, index, (lua_Integer)i + 1);
      items[i] = to_value(lua, lua_gettop(lua), arena, depth + 1);
    }
    return (Value){.kind = VALUE_LIST, .size = count, .items = items};
  }
  Member *members = allocated(lua, arena_alloc(arena, count, sizeof *members));
  uint32_t size = 0;
  for (lua_pushnil(lua); size < count && lua_next(lua, index); lua_pop(lua, 1)) {
    if (lua_type(lua, -2) != LUA_TSTRING)
      script_error(lua, "a table in an event is a list, or has only names as keys");
    members[size].name = to_value(lua, lua_gettop(lua) - 1, arena, depth).text;
    members[size++].value = to_value(lua, lua_gettop(lua), arena, depth + 1);
  }
  lua_pop(lua, size == count);
  return (Value){.kind = VALUE_RECORD, .size = size, .members = members};
}

Value script_to_scalar(lua_State *lua, int index) {
  size_t size;
  const char *text;
  switch (lua_type(lua, index)) {
  case LUA_TNUMBER:
    return lua_isinteger(lua, index) ? value_integer(lua_tointeger(lua, index))
                                     : value_real(lua_tonumber(lua, index));
  case LUA_TSTRING:
    text = lua_tolstring(lua, index, &size);
    return value_text(text, size);
  case LUA_TBOOLEAN:
    return value_boolean(lua_toboolean(lua, index));
  case LUA_TLIGHTUSERDATA:
    return value_stack(script_to_stack(lua, index));
  default:
    if (!lua_isnoneornil(lua, index))
      script_error(lua, "expected a number, a text or a boolean, not a %s",
                   luaL_typename(lua, index));
    return value_nil();
  }
}

static Value to_value(lua_State *lua, int index, Arena *arena, int depth) {
  if (lua_istable(lua, index) || items_is_packed_list(lua, index))
    return to_nested(lua, index, arena, depth);
  Value value = script_to_scalar(lua, index);
  if (value.kind == VALUE_TEXT)
    value.text = allocated(lua, arena_copy(arena, value.text, value.size));
  return value;
}

Value script_to_value(lua_State *lua, int index, Arena *arena) {
  return to_value(lua, lua_absindex(lua, index), arena, 0);
}

int script_no_such_field(lua_State *lua, const EventType *type, const char *name) {
  Nearest nearest = {.wanted = name};
  for (size_t i = 0; i < type->schemas.count; i++)
    for (size_t j = 0; j < type->schemas.items[i]->field_count; j++)
      nearest_consider(&nearest, type->schemas.items[i]->fields[j].name);
  for (size_t i = 0; i < HEADER_FIELD_COUNT; i++)
    nearest_consider(&nearest, header_fields[i].name);
  return script_error(lua, "%s has no field `%s`; the nearest is `%s`", type->name, name,
                      nearest.best);
}

void script_check_other_schemas(lua_State *lua, const EventType *type, const char *name) {
  for (size_t i = 0; i < type->schemas.count; i++)
    if (schema_field(type->schemas.items[i], name))
      return;
  script_no_such_field(lua, type, name);
}
