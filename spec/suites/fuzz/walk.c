#include "walk.h"

#include "bindings/script/script.h"
#include "symbols/symbols.h"

typedef struct Walker {
  Binding binding;
  Subscriber subscriber;
  Recording *recording;
} Walker;

/* Only a byte that is read can be found to be out of bounds. */
static volatile uint64_t sink;

static void walk_text(const char *text) {
  sink = text ? hash_bytes(text, strlen(text)) : 0;
}

static void walk_value(Recording *recording, Value value) {
  if (value.kind == VALUE_TEXT)
    sink = hash_bytes(value.text, value.size);
  for (size_t i = 0; value.kind == VALUE_STACK && i < value.stack->depth; i++)
    walk_text(symbols_name(recording, &value.stack->frames[i]));
  for (size_t i = 0; value.kind == VALUE_LIST && i < value.size; i++)
    walk_value(recording, value.items[i]);
  for (size_t i = 0; value.kind == VALUE_RECORD && i < value.size; i++) {
    walk_text(value.members[i].name);
    walk_value(recording, value.members[i].value);
  }
}

static bool walk_event(Binding *binding, const Event *event) {
  Recording *recording = ((Walker *)binding)->recording;
  const Schema *schema = event->schema;
  for (size_t i = 0; i < HEADER_FIELD_COUNT; i++)
    walk_value(recording, event_read(recording, event, &header_fields[i]));
  for (size_t i = 0; i < schema->field_count; i++) {
    walk_value(recording, event_read(recording, event, &schema->fields[i]));
    if (schema->ops && schema->ops->symbol)
      walk_value(recording, schema->ops->symbol(event, &schema->fields[i]));
  }
  return !error_failed(&recording->error);
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  (void)schema;
  *binding = (Binding *)((uintptr_t)subscriber - offsetof(Walker, subscriber));
  return true;
}

int walk_events(lua_State *lua) {
  Recording *recording = script_recording(lua);
  const char *pattern = intern_string(&recording->strings, luaL_checkstring(lua, 1));
  Walker *walker = arena_alloc(&recording->arena, 1, sizeof *walker);
  if (!pattern || !walker)
    return script_raise_no_memory(lua);
  *walker = (Walker){{.handle = walk_event}, {.pattern = pattern, .bind = bind}, recording};
  return dispatch_subscribe(recording, &walker->subscriber) ? 0 : script_raise_recording_error(lua);
}
