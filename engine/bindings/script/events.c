/* gcm.native.events: subscribes Lua functions, calls them, and takes what they emit. */
#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/queue.h"
#include "bindings/script/view.h"

/* A metric or an adapter at work on one recording. */
typedef struct Owner {
  uint64_t generation;
  gcm_status blame; /* for an error in its handlers */
  Event last;       /* the header that its emits inherit outside a handler */
} Owner;

struct Subscription {
  Subscriber subscriber;
  Script *script;
  Owner *owner;
  Value where;
  Value arguments;  /* the names of the fields that the function takes in place of an event */
  const char *gate; /* a field's name, or NULL */
  int64_t floor;
  int function;
  int read_names;
  int recent_texts; /* a reference to a table, if it has `arguments` */
};

enum { LONGEST_SHORT_STRING = 40 }; /* that Lua keeps only once */

static const char OWNER[] = "evaluator";

/* Lua makes, and hashes, a long string anew each time; but a trace repeats its names. */
static void push_recent_text(lua_State *lua, const Subscription *subscription, Value text) {
  enum { SLOTS = 64 };
  lua_Integer slot = (lua_Integer)(hash_bytes(text.text, text.size) % SLOTS) + 1;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, subscription->recent_texts);
  lua_rawgeti(lua, -1, slot);
  size_t size = 0;
  const char *recent = lua_tolstring(lua, -1, &size);
  if (!recent || size != text.size || memcmp(recent, text.text, size) != 0) {
    lua_pop(lua, 1);
    lua_pushlstring(lua, text.text, text.size);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, -3, slot);
  }
  lua_replace(lua, -2);
}

static int push_arguments(lua_State *lua, const Handler *handler, const Event *event) {
  int count = (int)handler->subscription->arguments.size;
  luaL_checkstack(lua, count + 2, NULL);
  for (int index = 0; index < count; index++) {
    const Field *field = handler->arguments[index];
    if (!field) {
      script_check_other_schemas(lua, event->schema->type,
                                 handler->subscription->arguments.items[index].text);
      lua_pushnil(lua);
      continue;
    }
    Value value = event_read(handler->script->recording, event, field);
    if (value.kind == VALUE_INTEGER)
      lua_pushinteger(lua, value.integer);
    else if (value.kind == VALUE_TEXT && value.size > LONGEST_SHORT_STRING)
      push_recent_text(lua, handler->subscription, value);
    else
      script_push_value(lua, value);
  }
  return count;
}

static void leave_handler(Script *script) {
  script->handler = NULL;
  script->event = NULL;
  script->at_given = false;
}

/* An error jumps from here to script_deliver. */
static bool call_handler(Binding *binding, const Event *event) {
  Handler *handler = (Handler *)binding;
  Script *script = handler->script;
  Recording *recording = script->recording;
  if (handler->filter.count && !filter_passes(recording, &handler->filter, event))
    return true;
  if (handler->gate &&
      event_integer(recording, event, handler->gate, INT64_MAX) < handler->subscription->floor)
    return true;
  lua_State *lua = recording->interpreter;
  Owner *owner = handler->subscription->owner;
  owner->last.source = event->source;
  owner->last.pid = event->pid;
  script->handler = handler;
  script->event = event;
  script->turn++;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, handler->subscription->function);
  if (handler->arguments)
    lua_call(lua, push_arguments(lua, handler, event), 0);
  else
    view_call(lua, script);
  leave_handler(script);
  return true;
}

int script_deliver(lua_State *lua, lua_CFunction step) {
  Script *script = script_of(lua);
  Recording *recording = script_recording(lua);
  int arguments = lua_gettop(lua);
  lua_pushcfunction(lua, script_explain);
  lua_pushcfunction(lua, step);
  lua_rotate(lua, 1, 2);
  int status = lua_pcall(lua, arguments, LUA_MULTRET, 1);
  if (status == LUA_OK)
    return lua_gettop(lua) - 1;
  gcm_status blame = script->handler ? script->handler->subscription->owner->blame : GCM_USAGE;
  leave_handler(script);
  recording->dispatch.current = recording->dispatch.root = NULL;
  script_take_error(lua, status, blame, &recording->error);
  return script_raise_recording_error(lua);
}

static bool resolve_arguments(Recording *recording, Schema *schema, Handler *handler) {
  Value names = handler->subscription->arguments;
  if (names.kind != VALUE_LIST)
    return true;
  if (!(handler->arguments = arena_alloc(&recording->arena, names.size, sizeof(const Field *))))
    return error_no_memory(&recording->error);
  for (size_t index = 0; index < names.size; index++)
    handler->arguments[index] = filter_path(recording, schema, names.items[index].text);
  return !error_failed(&recording->error);
}

/* A path into a field could be into any. */
static uint64_t bits_of(const Schema *schema, const Field *field) {
  if (!field)
    return 0;
  if (field->layout == FIELD_NESTED)
    return UINT64_MAX;
  return field->layout == FIELD_HEADER ? 0 : UINT64_C(1) << ((field - schema->fields) & 63);
}

static void name_fields(Schema *schema, const Handler *handler) {
  schema->naming_fields++;
  for (size_t index = 0; index < handler->subscription->arguments.size; index++)
    schema->fields_named |= bits_of(schema, handler->arguments[index]);
  for (size_t index = 0; index < handler->filter.count; index++)
    schema->fields_named |= bits_of(schema, handler->filter.conditions[index].field);
}

static bool bind_handler(Subscriber *subscriber, Schema *schema, Binding **binding) {
  Subscription *subscription = (Subscription *)subscriber;
  Recording *recording = subscription->script->recording;
  Handler *handler = arena_alloc(&recording->arena, 1, sizeof *handler);
  if (!handler)
    return error_no_memory(&recording->error);
  *handler = (Handler){.binding.handle = call_handler,
                       .script = subscription->script,
                       .subscription = subscription,
                       .gate = subscription->gate ? filter_field(schema, subscription->gate) : NULL,
                       .read_names = subscription->read_names};
  if (!filter_resolve(recording, subscription->where, schema, &handler->filter) ||
      !resolve_arguments(recording, schema, handler))
    return false;
  handler->binding.shortest = filter_least(&handler->filter, schema->duration);
  *binding = handler->filter.impossible ? NULL : &handler->binding;
  if (*binding && handler->arguments)
    name_fields(schema, handler);
  return true;
}

static Owner *check_owner(lua_State *lua, int index) {
  Owner *owner = lua_touserdata(lua, index);
  if (owner->generation != script_of(lua)->generation)
    script_error(lua, "this `m` belongs to an earlier recording; keep it inside its function");
  return owner;
}

static Event inherited_header(Script *script, const Owner *owner) {
  Recording *recording = script->recording;
  const Event *root = recording->dispatch.root;
  if (!script->event) {
    Event header = owner->last;
    header.time = recording->now;
    return header;
  }
  Event header = *script->event;
  header.pid = event_pid(recording, &header);
  /* Only the source's event outlives this handler, so only its stack can wait to be asked for. */
  bool has_own_stack = header.schema->ops && header.schema->ops->stack;
  if (script->event == root) {
    header.cause = root;
  } else if (header.cause != root || has_own_stack) {
    header.stack = event_stack(script->event);
    header.cause = NULL;
  }
  return header;
}

/* The owner is the first upvalue. */
static int emit(lua_State *lua, Given given) {
  const Owner *owner = check_owner(lua, lua_upvalueindex(1));
  Script *script = script_of(lua);
  Recording *recording = script_recording(lua);
  EventQueue *queue = &recording->dispatch.emitted;
  if (script->finishing)
    return script_error(lua, "it is too late to emit in m:finish; use m:flush");
  if (queue->events.count >= EMITTED_PER_EVENT_LIMIT)
    return script_error(lua,
                        "one event led to more than the limit of %d others; does a handler "
                        "emit what it subscribes to?",
                        (int)EMITTED_PER_EVENT_LIMIT);
  Event header = inherited_header(script, owner);
  size_t index = queue->events.count;
  script_queue_given(lua, recording, queue, &header, 2, given);
  if (queue->events.count > index)
    queue->events.items[index].time = header.time;
  return 0;
}

/* m:emit(type, fields) */
static int emit_table(lua_State *lua) {
  return emit(lua, (Given){.fields_index = 3});
}

static int emit_arguments(lua_State *lua) {
  return emit(lua, (Given){.arguments = lua_touserdata(lua, lua_upvalueindex(2))});
}

/* (owner, type, names) -> emit */
static int new_emitter(lua_State *lua) {
  luaL_checkudata(lua, 1, OWNER);
  check_owner(lua, 1);
  lua_settop(lua, 3);
  lua_pushvalue(lua, 1);
  script_push_field_list(lua, NULL, 2, 3);
  lua_pushcclosure(lua, emit_arguments, 2);
  return 1;
}

/* (blame) -> owner, emit */
static int new_owner(lua_State *lua) {
  script_recording(lua);
  Owner *owner = lua_newuserdatauv(lua, sizeof *owner, 0);
  *owner =
      (Owner){script_of(lua)->generation, (gcm_status)lua_tointeger(lua, 1), event_blank(NULL)};
  luaL_newmetatable(lua, OWNER);
  lua_setmetatable(lua, -2);
  lua_pushvalue(lua, -1);
  script_keep(lua);
  lua_pushvalue(lua, -1);
  lua_pushcclosure(lua, emit_table, 1);
  return 2;
}

/* (floor); the owner and the subscription are its upvalues. */
static int set_floor(lua_State *lua) {
  check_owner(lua, lua_upvalueindex(1));
  Subscription *subscription = lua_touserdata(lua, lua_upvalueindex(2));
  subscription->floor = luaL_checkinteger(lua, 1);
  return 0;
}

/* (owner, pattern, where, handler, read_names, gate, arguments) -> set_floor */
static int subscribe(lua_State *lua) {
  luaL_checkudata(lua, 1, OWNER);
  Owner *owner = check_owner(lua, 1);
  Recording *recording = script_recording(lua);
  Subscription *subscription = arena_alloc(&recording->arena, 1, sizeof *subscription);
  if (!subscription)
    return script_raise_no_memory(lua);
  subscription->gate = script_to_value(lua, 6, &recording->arena).text;
  subscription->floor = INT64_MIN;
  subscription->arguments = script_to_value(lua, 7, &recording->arena);
  if (subscription->arguments.kind == VALUE_LIST) {
    lua_newtable(lua);
    subscription->recent_texts = script_keep(lua);
  }
  lua_settop(lua, 5);
  subscription->read_names = script_keep(lua);
  subscription->function = script_keep(lua);
  subscription->where = script_to_value(lua, 3, &recording->arena);
  subscription->subscriber.pattern = script_to_value(lua, 2, &recording->arena).text;
  subscription->subscriber.bind = bind_handler;
  subscription->script = script_of(lua);
  subscription->owner = owner;
  if (!dispatch_subscribe(recording, &subscription->subscriber))
    return script_raise_recording_error(lua);
  lua_pushvalue(lua, 1);
  lua_pushlightuserdata(lua, subscription);
  lua_pushcclosure(lua, set_floor, 2);
  return 1;
}

/* The number of the input that the event being handled stems from. */
static int current_input(lua_State *lua) {
  const Recording *recording = script_recording(lua);
  const Event *event = script_of(lua)->event;
  for (size_t i = 0; event && i < recording->sources.count; i++)
    if (recording->sources.items[i] == event->source) {
      lua_pushinteger(lua, (lua_Integer)i + 1);
      return 1;
    }
  return 0;
}

int luaopen_gcm_native_events(lua_State *lua) {
  static const luaL_Reg functions[] = {{"owner", new_owner},
                                       {"emitter", new_emitter},
                                       {"subscribe", subscribe},
                                       {"current_input", current_input},
                                       {"copy", view_copy},
                                       {"field", view_optional_field},
                                       {"symbol", view_symbol},
                                       {"pick", view_pick},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
