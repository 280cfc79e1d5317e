/* Adds events to an instrument with no call into Lua. */
#include <math.h>
#include <string.h>

#include "core/filter.h"
#include "instruments/instrument.h"

typedef struct Observer {
  Subscriber subscriber;
  Recording *recording;
  Instrument *instrument;
  Observation observation;
} Observer;

typedef struct Observing {
  Binding binding;
  Recording *recording;
  Instrument *instrument;
  Filter filter;
  const Field *field; /* NULL: 1 */
  const Field *keys[KEY_LIMIT];
  size_t key_count;
  bool keys_are_slots; /* each is an item of the payload, and is no time to be shifted */
  uint32_t slots[KEY_LIMIT];
} Observing;

static inline void set_key(Value *key, const Value *value) {
  /* By members, as they were just written: one wide load would have to wait for them. */
  bool nested = value->kind >= VALUE_LIST;
  key->kind = value->kind;
  key->size = value->size;
  key->integer = value->integer;
  if (__builtin_expect(nested, 0))
    *key = value_nil();
}

static void read_keys(const Observing *observing, const Event *event, Keys *keys) {
  size_t count = keys->count = observing->key_count;
  const Value *payload = event->payload;
  if (observing->keys_are_slots) {
    for (size_t i = 0; i < count; i++)
      set_key(&keys->values[i], &payload[observing->slots[i]]);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    Value value = observing->keys[i] ? event_read(observing->recording, event, observing->keys[i])
                                     : value_nil();
    set_key(&keys->values[i], &value);
  }
}

static bool observe_event(Binding *binding, const Event *event) {
  Observing *observing = (Observing *)binding;
  Recording *recording = observing->recording;
  Instrument *instrument = observing->instrument;
  if (observing->filter.count && !filter_passes(recording, &observing->filter, event))
    return true;
  Value number =
      observing->field ? event_read(recording, event, observing->field) : value_integer(1);
  if (number.kind != VALUE_INTEGER && !(number.kind == VALUE_REAL && isfinite(number.real))) {
    instrument->got_nil = true;
    instrument->got_unplaced |= instrument->window != 0;
    return true;
  }
  Keys keys;
  read_keys(observing, event, &keys);
  instrument->has_data = true;
  if (recording->scopes.plain && !instrument->is_union)
    return cells_add(recording, &instrument->cells, SCOPE_TOTAL, &keys, number);
  Place place = place_of_event(recording, event);
  if (instrument->window) {
    place.time = event_integer(recording, event, event->schema->start, NO_TIME);
    int64_t duration = number.kind == VALUE_INTEGER ? number.integer : -1;
    return instrument_add_span(recording, instrument, place, &keys, duration);
  }
  if (observing->field == event->schema->duration &&
      instrument_cuts(recording, instrument, event, number))
    return instrument_add_span(recording, instrument, place, &keys, number.integer);
  return instrument_add(recording, instrument, place, &keys, number);
}

static bool bind_observer(Subscriber *subscriber, Schema *schema, Binding **binding) {
  Observer *observer = (Observer *)subscriber;
  Recording *recording = observer->recording;
  const Observation *observation = &observer->observation;
  Observing *observing = arena_alloc(&recording->arena, 1, sizeof *observing);
  if (!observing)
    return error_no_memory(&recording->error);
  *observing = (Observing){
      .binding.handle = observe_event,
      .recording = recording,
      .instrument = observer->instrument,
      .field = observation->field ? filter_path(recording, schema, observation->field) : NULL,
      .key_count = observation->keys.size};
  observing->keys_are_slots = true;
  for (size_t i = 0; i < observing->key_count; i++) {
    const Field *key = observing->keys[i] =
        filter_path(recording, schema, observation->keys.items[i].text);
    observing->keys_are_slots &= key && key->layout == FIELD_VALUE && key->unit != UNIT_TIME;
    observing->slots[i] = key ? key->offset : 0;
  }
  if (!filter_resolve(recording, observation->where, schema, &observing->filter))
    return false;
  observing->binding.shortest = filter_least(&observing->filter, schema->duration);
  if (!observing->filter.impossible && (observing->field || !observation->field))
    *binding = &observing->binding;
  return true;
}

bool instrument_observe(Recording *recording, Instrument *instrument, Observation observation) {
  Observer *observer = arena_alloc(&recording->arena, 1, sizeof *observer);
  if (!observer)
    return error_no_memory(&recording->error);
  *observer =
      (Observer){{observation.pattern, bind_observer, false}, recording, instrument, observation};
  return dispatch_subscribe(recording, &observer->subscriber);
}

static bool is_among(const Field *field, const char *const *names) {
  while (field && *names && strcmp(*names, field->name) != 0)
    names++;
  return *names != NULL;
}

bool observer_takes_tallies(const Binding *binding, const Schema *schema,
                            const char *const *steady) {
  if (binding->handle != observe_event)
    return false;
  const Observing *observing = (const Observing *)binding;
  bool takes = observing->recording->scopes.plain && !observing->instrument->cells.bucketed &&
               !observing->instrument->is_union &&
               (!observing->field || observing->field == schema->duration);
  for (size_t i = 0; i < observing->key_count; i++)
    takes &= is_among(observing->keys[i], steady);
  for (size_t i = 0; i < observing->filter.count; i++)
    takes &= is_among(observing->filter.conditions[i].field, steady);
  return takes;
}

bool observer_add_tally(Binding *binding, const Event *event, Tally durations) {
  Observing *observing = (Observing *)binding;
  if (!filter_passes(observing->recording, &observing->filter, event))
    return true;
  Keys keys;
  read_keys(observing, event, &keys);
  observing->instrument->has_data = true;
  Tally ones = {durations.count, (int64_t)durations.count, 1, 1};
  return cells_add_tally(observing->recording, &observing->instrument->cells, &keys,
                         observing->field ? durations : ones);
}
