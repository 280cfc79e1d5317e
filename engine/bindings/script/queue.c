/* Makes an Event of a Lua table, or of a function's arguments. */
#include <math.h>
#include <string.h>

#include "base/nearest.h"
#include "bindings/script/fields.h"
#include "bindings/script/queue.h"
#include "bindings/script/script.h"
#include "core/filter.h"

typedef struct Draft {
  Recording *recording;
  Arena *arena;
  Event *event;
  Value *values;
  bool comm_given;
} Draft;

static Schema *find_schema(lua_State *lua, const Recording *recording, const Source *source,
                           const char *name) {
  const EventType *type = dispatch_find_type(&recording->dispatch, name);
  Schema *declared = NULL;
  for (size_t i = type ? type->schemas.count : 0; i-- > 0;) {
    Schema *schema = type->schemas.items[i];
    if (schema->of_values && schema->source == source)
      return schema;
    if (schema->of_values && !schema->source)
      declared = schema;
  }
  if (declared)
    return declared;
  Nearest nearest = {.wanted = name};
  for (size_t i = 0; i < recording->dispatch.schemas.count; i++)
    if (!recording->dispatch.schemas.items[i]->source)
      nearest_consider(&nearest, recording->dispatch.schemas.items[i]->name);
  script_error(lua, "no event `%s` is declared (the nearest is `%s`); declare it with gcm.event",
               name, nearest.best);
  __builtin_unreachable();
}

static int64_t whole_number(lua_State *lua, const Draft *draft, const Field *field, int index) {
  if (lua_isinteger(lua, index))
    return lua_tointeger(lua, index);
  double real = lua_type(lua, index) == LUA_TNUMBER ? lua_tonumber(lua, index) : NAN;
  if (!(fabs(real) < 0x1p63))
    script_error(lua, "`%s` of %s must be a number, not %s", field->name,
                 draft->event->schema->name, luaL_tolstring(lua, index, NULL));
  return llround(real);
}

static const Stack *stack_of_names(lua_State *lua, Draft *draft, int index) {
  Recording *recording = draft->recording;
  Value names = script_to_value(lua, index, draft->arena);
  size_t depth = names.kind == VALUE_LIST ? names.size : 0;
  Frame *frames = arena_alloc(draft->arena, depth, sizeof *frames);
  bool interned = frames != NULL;
  for (size_t i = 0; interned && i < depth; i++) {
    if (names.items[i].kind != VALUE_TEXT)
      script_error(lua, "a stack is a list of function names, leaf first");
    interned = (frames[i].name = intern_string(&recording->strings, names.items[i].text)) != NULL;
  }
  const Stack *stack = interned ? stacks_intern(&recording->stacks, frames, depth) : NULL;
  if (!stack)
    script_raise_no_memory(lua);
  return depth ? stack : NULL;
}

static void set_header(lua_State *lua, Draft *draft, const Field *field, int index) {
  Event *event = draft->event;
  if (field->offset == HEADER_TIME) {
    event->time = whole_number(lua, draft, field, index);
  } else if (field->offset == HEADER_COMM) {
    Value comm = script_to_value(lua, index, draft->arena);
    event->comm = comm.kind == VALUE_TEXT ? comm.text : NULL;
    draft->comm_given = true;
  } else if (field->offset == HEADER_STACK) {
    event->stack =
        lua_istable(lua, index) ? stack_of_names(lua, draft, index) : script_to_stack(lua, index);
  } else if (field->offset != HEADER_EVENT) {
    int32_t id = (int32_t)whole_number(lua, draft, field, index);
    *(field->offset == HEADER_PID   ? &event->pid
      : field->offset == HEADER_TID ? &event->tid
                                    : &event->cpu) = id;
  }
}

static void set_value(Draft *draft, const Field *field, Value value) {
  draft->values[field->offset] = value;
  draft->event->schema->fields_seen |= UINT64_C(1) << (field->offset & 63);
}

static Value copy_text(lua_State *lua, const Draft *draft, int index) {
  size_t size;
  const char *text = lua_tolstring(lua, index, &size);
  if (!(text = arena_copy(draft->arena, text, size)))
    script_raise_no_memory(lua);
  return value_text(text, size);
}

static void set_own(lua_State *lua, Draft *draft, const Field *field, int index) {
  if (lua_isinteger(lua, index))
    set_value(draft, field, value_integer(lua_tointeger(lua, index)));
  else if (field->unit == UNIT_NS || field->unit == UNIT_TIME || field->unit == UNIT_BYTES)
    set_value(draft, field, value_integer(whole_number(lua, draft, field, index)));
  else
    set_value(draft, field, script_to_value(lua, index, draft->arena));
}

enum { KEY_SLOTS = 64, KNOWN_KEY_LIMIT = KEY_SLOTS / 2 };

/* The fields that Lua strings name, by their addresses; the strings are kept alive. */
struct KnownKeys {
  const void *keys[KEY_SLOTS];
  const Field *fields[KEY_SLOTS];
  size_t count;
};

/* What the key below the top names: a field of the header, else one of the schema's; or NULL. */
static const Field *field_of_key(lua_State *lua, Draft *draft) {
  Schema *schema = draft->event->schema;
  if (!schema->known_keys &&
      !(schema->known_keys = arena_alloc(&draft->recording->arena, 1, sizeof(KnownKeys)))) {
    script_raise_no_memory(lua);
    return NULL;
  }
  KnownKeys *known = schema->known_keys;
  const void *key = lua_topointer(lua, -2);
  size_t slot = (size_t)hash_mix((uintptr_t)key) % KEY_SLOTS;
  for (; known->keys[slot]; slot = (slot + 1) % KEY_SLOTS)
    if (known->keys[slot] == key)
      return known->fields[slot];
  if (lua_type(lua, -2) != LUA_TSTRING)
    script_error(lua, "the fields of %s must have names", schema->name);
  const Field *field = schema_visible_field(schema, lua_tostring(lua, -2));
  if (field && known->count < KNOWN_KEY_LIMIT) {
    lua_pushvalue(lua, -2);
    script_keep(lua);
    known->keys[slot] = key;
    known->fields[slot] = field;
    known->count++;
  }
  return field;
}

static void set_fields(lua_State *lua, Draft *draft, int index, bool own_only) {
  luaL_checktype(lua, index, LUA_TTABLE);
  const Schema *schema = draft->event->schema;
  for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
    const Field *field = field_of_key(lua, draft);
    if (own_only && field && field->layout == FIELD_HEADER)
      field = schema_field(schema, field->name);
    if (field && field->layout == FIELD_HEADER)
      set_header(lua, draft, field, -1);
    else if (field)
      set_own(lua, draft, field, -1);
    else if (!own_only && strcmp(lua_tostring(lua, -2), "args") == 0 && lua_istable(lua, -1))
      set_fields(lua, draft, lua_gettop(lua), true);
    else
      script_no_such_field(lua, schema->type, lua_tostring(lua, -2));
  }
}

struct FieldList {
  Schema *schema;
  int count;
  const Field *fields[];
};

Schema *script_push_field_list(lua_State *lua, const Source *source, int type_index,
                               int names_index) {
  enum { NAME_LIMIT = 64 };
  Schema *schema =
      find_schema(lua, script_recording(lua), source, luaL_checkstring(lua, type_index));
  luaL_checktype(lua, names_index, LUA_TTABLE);
  size_t count = lua_rawlen(lua, names_index);
  if (count == 0 || count > NAME_LIMIT)
    script_error(lua, "an emitter takes a list of 1 to %d names of fields", NAME_LIMIT);
  FieldList *list = lua_newuserdatauv(lua, sizeof *list + count * sizeof(const Field *), 0);
  *list = (FieldList){schema, (int)count};
  for (int index = 0; index < list->count; index++, lua_pop(lua, 1)) {
    lua_rawgeti(lua, names_index, index + 1);
    const char *name = luaL_checkstring(lua, -1);
    if (!(list->fields[index] = filter_field(schema, name)))
      script_no_such_field(lua, schema->type, name);
  }
  return schema;
}

static void set_arguments(lua_State *lua, Draft *draft, const FieldList *list) {
  int count = lua_gettop(lua);
  if (count > list->count)
    script_error(lua, "this emitter of %s takes %d values, not %d", list->schema->name, list->count,
                 count);
  for (int index = 1; index <= count; index++) {
    const Field *field = list->fields[index - 1];
    bool is_integer = lua_isinteger(lua, index);
    int type = is_integer ? LUA_TNUMBER : lua_type(lua, index);
    if (type == LUA_TNIL)
      continue;
    if (field->layout == FIELD_HEADER) {
      set_header(lua, draft, field, index);
    } else if (is_integer) {
      set_value(draft, field, value_integer(lua_tointeger(lua, index)));
    } else if (type == LUA_TSTRING && field->unit == UNIT_NONE) {
      set_value(draft, field, copy_text(lua, draft, index));
    } else {
      set_own(lua, draft, field, index);
    }
  }
}

void script_fill_event(lua_State *lua, Arena *arena, Event *event, Given given) {
  size_t count = event->schema->field_count;
  Draft draft = {.recording = script_recording(lua), .arena = arena, .event = event};
  event->payload = draft.values = arena_alloc(arena, count, sizeof *draft.values);
  if (!draft.values) {
    script_raise_no_memory(lua);
    return;
  }
  event->size = (uint32_t)(count * sizeof *draft.values);
  event->record = NULL;
  int32_t pid = event->pid, tid = event->tid;
  if (given.arguments) {
    set_arguments(lua, &draft, given.arguments);
  } else {
    luaL_checkstack(lua, 8, NULL);
    set_fields(lua, &draft, given.fields_index, false);
    if (given.own_index)
      set_fields(lua, &draft, given.own_index, true);
  }
  if (!draft.comm_given && (event->tid != tid || event->pid != pid))
    event->comm = NULL;
  if (!draft.comm_given && event->comm &&
      !(event->comm = arena_copy(arena, event->comm, strlen(event->comm))))
    script_raise_no_memory(lua);
}

void script_queue_given(lua_State *lua, Recording *recording, EventQueue *queue,
                        const Event *header, int type_index, Given given) {
  Schema *schema = given.arguments ? given.arguments->schema
                                   : find_schema(lua, recording, header->source,
                                                 luaL_checkstring(lua, type_index));
  if (!queue->events.count)
    arena_reset(&queue->payloads);
  Event event = *header;
  event.schema = schema;
  script_fill_event(lua, &queue->payloads, &event, given);
  if (!header->schema || header->schema->source)
    links_identify(&recording->links, &event);
  if (event_is_superseded(recording, &event))
    return;
  schema->count++;
  schema->type->supplied = true;
  if (schema->wanted && !array_push(&queue->events, event))
    script_raise_no_memory(lua);
}

void script_queue_event(lua_State *lua, Recording *recording, EventQueue *queue,
                        const Event *header, int type_index, int fields_index) {
  Given given = {.fields_index = lua_absindex(lua, fields_index)};
  script_queue_given(lua, recording, queue, header, type_index, given);
}
