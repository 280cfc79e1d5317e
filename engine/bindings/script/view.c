#include "bindings/script/view.h"

#include <string.h>

#include "bindings/script/escape.h"
#include "bindings/script/fields.h"

enum { CALLS_BEFORE_TABLE = 64, CALLS_BETWEEN_REVIEWS = 1024 };

typedef struct Proxy {
  View *view;
  uint64_t turn;
} Proxy;

static View *check_live(lua_State *lua, View *view, uint64_t turn) {
  Script *script = script_of(lua);
  Handler *handler = script->handler;
  if (!handler || turn != script->turn || (view != &handler->event && view != &handler->args)) {
    script_error(lua, "an event is valid only during its handler; keep gcm.copy(e) instead");
    __builtin_unreachable();
  }
  return view;
}

static bool has_metatable(lua_State *lua, int index, int reference) {
  if (!reference || !lua_getmetatable(lua, index))
    return false;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, reference);
  bool same = lua_rawequal(lua, -1, -2);
  lua_pop(lua, 2);
  return same;
}

View *view_at(lua_State *lua, int index) {
  const Script *script = script_of(lua);
  if (lua_type(lua, index) != LUA_TUSERDATA ||
      !((script->handler && has_metatable(lua, index, script->handler->event.metatable)) ||
        has_metatable(lua, index, script->event_metatable)))
    return NULL;
  const Proxy *proxy = lua_touserdata(lua, index);
  return check_live(lua, proxy->view, proxy->turn);
}

const Field *view_field(const Script *script, const View *view, const char *name) {
  const Schema *schema = script->event->schema;
  return view == &script->handler->args ? schema_field(schema, name)
                                        : schema_visible_field(schema, name);
}

/* The name is at index 2. */
static Slot *add_slot(lua_State *lua, Script *script, View *view, const Field *field) {
  for (size_t i = 0; i < view->count; i++)
    if (view->slots[i].field == field)
      return &view->slots[i];
  size_t most = script->event->schema->field_count + HEADER_FIELD_COUNT;
  if (!view->slots && !(view->slots = arena_alloc(&script->recording->arena, most, sizeof(Slot)))) {
    script_raise_no_memory(lua);
    __builtin_unreachable();
  }
  lua_rawgeti(lua, LUA_REGISTRYINDEX, script->handler->read_names);
  lua_pushvalue(lua, 2);
  lua_pushboolean(lua, true);
  lua_rawset(lua, -3);
  lua_pushvalue(lua, 2);
  int key = script_keep(lua);
  view->slots[view->count] = (Slot){lua_tostring(lua, 2), field, 0, key};
  return &view->slots[view->count++];
}

static void push_proxy(lua_State *lua, const Script *script, View *view, int metatable);

static __attribute__((noinline)) void push_field(lua_State *lua, const Script *script,
                                                 const Field *field) {
  Value value = event_read(script->recording, script->event, field);
  if (value.kind == VALUE_INTEGER)
    lua_pushinteger(lua, value.integer);
  else
    script_push_value(lua, value);
}

static int read_field(lua_State *lua, View *view) {
  Script *script = script_of(lua);
  if (lua_type(lua, 2) != LUA_TSTRING)
    return 0;
  const char *name = lua_tostring(lua, 2);
  Slot *slot = NULL;
  for (size_t i = 0; !slot && i < view->count; i++)
    if (view->slots[i].name == name)
      slot = &view->slots[i];
  if (!slot && view == &script->handler->event && strcmp(name, "args") == 0) {
    push_proxy(lua, script, &script->handler->args, script->event_metatable);
    return 1;
  }
  if (!slot) {
    const Field *field = view_field(script, view, name);
    if (!field) {
      script_check_other_schemas(lua, script->event->schema->type, name);
      return 0;
    }
    slot = add_slot(lua, script, view, field);
  }
  slot->reads++;
  push_field(lua, script, slot->field);
  return 1;
}

static int index_proxy(lua_State *lua) {
  const Proxy *proxy = lua_touserdata(lua, 1);
  return read_field(lua, check_live(lua, proxy->view, proxy->turn));
}

static int index_table(lua_State *lua) {
  /* An error in the handler leaves its userdata leading here. */
  View *view = lua_touserdata(lua, lua_upvalueindex(1));
  return read_field(lua, check_live(lua, view, script_of(lua)->turn));
}

static int refuse_write(lua_State *lua) {
  return script_error(lua, "an event cannot be changed; change gcm.copy(e) instead");
}

static int pairs_of_copy(lua_State *lua) {
  lua_getglobal(lua, "next");
  view_copy(lua);
  lua_pushnil(lua);
  return 3;
}

static int describe(lua_State *lua) {
  script_require(lua, "gcm.script.copies");
  lua_getfield(lua, -1, "describe");
  lua_pushvalue(lua, 1);
  lua_call(lua, 1, 1);
  return 1;
}

static void push_metatable(lua_State *lua) {
  static const luaL_Reg methods[] = {{"__index", index_proxy},
                                     {"__newindex", refuse_write},
                                     {"__pairs", pairs_of_copy},
                                     {"__tostring", describe},
                                     {NULL, NULL}};
  luaL_newlib(lua, methods);
  lua_pushliteral(lua, "event");
  lua_setfield(lua, -2, "__metatable");
}

static void push_proxy(lua_State *lua, const Script *script, View *view, int metatable) {
  *(Proxy *)lua_newuserdatauv(lua, sizeof(Proxy), 0) = (Proxy){view, script->turn};
  lua_rawgeti(lua, LUA_REGISTRYINDEX, metatable);
  lua_setmetatable(lua, -2);
}

/* The handler's function is on top. */
static void make_table(lua_State *lua, View *view) {
  bool may_escape = !script_only_reads_argument(lua);
  lua_createtable(lua, 0, (int)view->count * 2);
  lua_createtable(lua, 0, 1);
  lua_pushlightuserdata(lua, view);
  lua_pushcclosure(lua, index_table, 1);
  lua_setfield(lua, -2, "__index");
  lua_setmetatable(lua, -2);
  if (may_escape) {
    push_metatable(lua);
    lua_pushvalue(lua, -2);
    lua_setfield(lua, -2, "__index");
    view->metatable = script_keep(lua);
  }
  view->table = script_keep(lua);
}

static void push_table(lua_State *lua, const Script *script, const View *view) {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, view->table);
  const Event *event = script->event;
  for (size_t i = 0, count = view->filled; i < count; i++) {
    const Slot *slot = &view->slots[i];
    int32_t number;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, slot->key);
    if (event_read_int(event, slot->field, &number))
      lua_pushinteger(lua, number);
    else if (slot->field == &header_fields[HEADER_TIME] && event->time != NO_TIME)
      lua_pushinteger(lua, event->time);
    else
      push_field(lua, script, slot->field);
    lua_settable(lua, -3);
  }
}

/* Fetching a field costs about three times as much as filling it in. */
static void review(View *view, uint32_t calls) {
  for (size_t i = view->filled; i < view->count; i++) {
    Slot slot = view->slots[i];
    view->slots[i].reads = 0;
    if (slot.reads * 3 >= calls) {
      view->slots[i] = view->slots[view->filled];
      view->slots[view->filled++] = slot;
    }
  }
}

static void forget_reads(View *view) {
  for (size_t i = 0; i < view->count; i++)
    view->slots[i].reads = 0;
}

static void count_call(lua_State *lua, Script *script) {
  View *view = &script->handler->event;
  uint64_t calls = script->handler->calls++;
  if (!script->event_metatable) {
    push_metatable(lua);
    script->event_metatable = luaL_ref(lua, LUA_REGISTRYINDEX);
  }
  /* The first calls are not typical: a table with `top` takes every field until it is full. */
  if (calls == CALLS_BEFORE_TABLE / 2)
    forget_reads(view);
  if (calls == CALLS_BEFORE_TABLE) {
    make_table(lua, view);
    review(view, CALLS_BEFORE_TABLE / 2);
  } else if (calls % CALLS_BETWEEN_REVIEWS == CALLS_BEFORE_TABLE) {
    review(view, CALLS_BETWEEN_REVIEWS);
  }
}

void view_call(lua_State *lua, Script *script) {
  View *view = &script->handler->event;
  count_call(lua, script);
  if (!view->table) {
    push_proxy(lua, script, view, script->event_metatable);
    lua_call(lua, 1, 0);
  } else if (!view->metatable) {
    push_table(lua, script, view);
    lua_call(lua, 1, 0);
  } else {
    push_table(lua, script, view);
    lua_pop(lua, 1);
    push_proxy(lua, script, view, view->metatable);
    lua_pushvalue(lua, -2);
    lua_pushvalue(lua, -2);
    lua_call(lua, 1, 0);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script->event_metatable);
    lua_setmetatable(lua, -2);
    lua_pop(lua, 2);
  }
}
