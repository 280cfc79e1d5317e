/* Feeds an instrument from events with no call into Lua. */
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

typedef struct Feed {
  Binding binding;
  Recording *recording;
  Instrument *instrument;
  Filter filter;
  const Field *field; /* NULL: 1 */
  const Field *keys[KEY_LIMIT];
  size_t key_count;
  bool keys_are_slots; /* each is an item of the payload, and is no time to be shifted */
  uint32_t slots[KEY_LIMIT];
} Feed;

static inline void set_key(Value *key, const Value *value) {
  /* By members, as they were just written: one wide load would have to wait for them. */
  bool nested = value->kind >= VALUE_LIST;
  key->kind = value->kind;
  key->size = value->size;
  key->integer = value->integer;
  if (__builtin_expect(nested, 0))
    *key = value_nil();
}

static void read_keys(const Feed *feed, const Event *event, Keys *keys) {
  size_t count = keys->count = feed->key_count;
  const Value *payload = event->payload;
  if (feed->keys_are_slots) {
    for (size_t i = 0; i < count; i++)
      set_key(&keys->values[i], &payload[feed->slots[i]]);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    Value value = feed->keys[i] ? event_read(feed->recording, event, feed->keys[i]) : value_nil();
    set_key(&keys->values[i], &value);
  }
}

static bool feed_event(Binding *binding, const Event *event) {
  Feed *feed = (Feed *)binding;
  Recording *recording = feed->recording;
  Instrument *instrument = feed->instrument;
  if (feed->filter.count && !filter_passes(recording, &feed->filter, event))
    return true;
  Value number = feed->field ? event_read(recording, event, feed->field) : value_integer(1);
  if (number.kind != VALUE_INTEGER && !(number.kind == VALUE_REAL && isfinite(number.real))) {
    instrument->got_nil = true;
    return true;
  }
  Keys keys;
  read_keys(feed, event, &keys);
  instrument->fed = true;
  if (recording->scopes.plain && !instrument->is_union)
    return cells_add(recording, &instrument->cells, SCOPE_TOTAL, &keys, number);
  Place place = place_of_event(recording, event);
  if (feed->field == event->schema->duration &&
      instrument_cuts(recording, instrument, event, number))
    return instrument_add_span(recording, instrument, place, &keys, number.integer);
  return instrument_add(recording, instrument, place, &keys, number);
}

static bool bind_feed(Subscriber *subscriber, Schema *schema, Binding **binding) {
  Observer *observer = (Observer *)subscriber;
  Recording *recording = observer->recording;
  const Observation *observation = &observer->observation;
  Feed *feed = arena_alloc(&recording->arena, 1, sizeof *feed);
  if (!feed)
    return error_no_memory(&recording->error);
  *feed = (Feed){.binding = {feed_event},
                 .recording = recording,
                 .instrument = observer->instrument,
                 .field = observation->field ? filter_field(schema, observation->field) : NULL,
                 .key_count = observation->keys.size};
  feed->keys_are_slots = true;
  for (size_t i = 0; i < feed->key_count; i++) {
    const Field *key = feed->keys[i] = filter_field(schema, observation->keys.items[i].text);
    feed->keys_are_slots &= key && key->layout == FIELD_VALUE && key->unit != UNIT_TIME;
    feed->slots[i] = key ? key->offset : 0;
  }
  if (!filter_resolve(recording, observation->where, schema, &feed->filter))
    return false;
  if (!feed->filter.impossible && (feed->field || !observation->field))
    *binding = &feed->binding;
  return true;
}

bool instrument_observe(Recording *recording, Instrument *instrument, Observation observation) {
  Observer *observer = arena_alloc(&recording->arena, 1, sizeof *observer);
  if (!observer)
    return error_no_memory(&recording->error);
  *observer =
      (Observer){{observation.pattern, bind_feed, false}, recording, instrument, observation};
  return dispatch_subscribe(recording, &observer->subscriber);
}

static bool is_among(const Field *field, const char *const *names) {
  while (field && *names && strcmp(*names, field->name) != 0)
    names++;
  return *names != NULL;
}

bool observer_takes_tallies(const Binding *binding, const Schema *schema,
                            const char *const *steady) {
  if (binding->handle != feed_event)
    return false;
  const Feed *feed = (const Feed *)binding;
  bool takes = feed->recording->scopes.plain && !feed->instrument->cells.bucketed &&
               !feed->instrument->is_union && (!feed->field || feed->field == schema->duration);
  for (size_t i = 0; i < feed->key_count; i++)
    takes &= is_among(feed->keys[i], steady);
  for (size_t i = 0; i < feed->filter.count; i++)
    takes &= is_among(feed->filter.conditions[i].field, steady);
  return takes;
}

bool observer_add_tally(Binding *binding, const Event *event, Tally durations) {
  Feed *feed = (Feed *)binding;
  if (!filter_passes(feed->recording, &feed->filter, event))
    return true;
  Keys keys;
  read_keys(feed, event, &keys);
  feed->instrument->fed = true;
  Tally ones = {durations.count, (int64_t)durations.count, 1, 1};
  return cells_add_tally(feed->recording, &feed->instrument->cells, &keys,
                         feed->field ? durations : ones);
}
