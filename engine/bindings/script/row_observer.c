/* Adds a row for each event to an unsorted table, with no call into Lua. */
#include <string.h>

#include "bindings/script/fields.h"
#include "bindings/script/row_log.h"
#include "core/filter.h"
#include "instruments/instrument.h"

typedef struct RowObserver {
  Subscriber subscriber;
  Recording *recording;
  HeldRows *held;
  Value columns; /* a list of names */
  Value where;
} RowObserver;

typedef struct RowBinding {
  Binding binding;
  const RowObserver *observer;
  Filter filter;
  const Field **fields; /* for each column; NULL where this schema lacks it */
  Member *members;      /* room for a row */
  bool has_unchecked;   /* columns that this schema lacks, which may be misspelt */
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

/* As in a handler, an error jumps from here to script_deliver. */
static bool observe_event(Binding *binding, const Event *event) {
  RowBinding *self = (RowBinding *)binding;
  Recording *recording = self->observer->recording;
  HeldRows *held = self->observer->held;
  lua_State *lua = recording->interpreter;
  if (self->filter.count && !filter_passes(recording, &self->filter, event))
    return true;
  for (size_t i = 0; self->has_unchecked && i < self->observer->columns.size; i++)
    if (!self->fields[i])
      script_check_other_schemas(lua, event->schema->type, self->observer->columns.items[i].text);
  self->has_unchecked = false;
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
    held_rows_store(lua, held, &targets,
                    thinning_group_of_one(read_if_any(recording, event, self->time),
                                          read_if_any(recording, event, self->rank),
                                          read_if_any(recording, event, self->duration),
                                          held->axes.smallest));
  return true;
}

static bool is_named(const char *column, const char *name) {
  return name && strcmp(column, name) == 0;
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
  *self = (RowBinding){{.handle = observe_event}, observer, .fields = fields, .members = members};
  for (size_t i = 0; i < count; i++) {
    const char *name = observer->columns.items[i].text;
    fields[i] = filter_path(recording, schema, name);
    self->has_unchecked |= !fields[i];
    if (is_named(name, observer->held->axes.time))
      self->time = fields[i];
    if (is_named(name, observer->held->axes.rank))
      self->rank = fields[i];
    if (is_named(name, "duration"))
      self->duration = fields[i];
  }
  if (!filter_resolve(recording, observer->where, schema, &self->filter))
    return false;
  *binding = self->filter.impossible ? NULL : &self->binding;
  return true;
}

int held_rows_observe(lua_State *lua) {
  HeldRows *held = held_rows_at(lua, 1);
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
