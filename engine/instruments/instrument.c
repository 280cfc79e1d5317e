#include "instruments/instrument.h"

Place place_of_event(Recording *recording, const Event *event) {
  return (Place){event_integer(recording, event, event->schema->start, event->time),
                 event_pid(recording, event), event->tid};
}

bool instrument_add(Recording *recording, Instrument *instrument, Place place, const Keys *keys,
                    Value number) {
  Booking booking;
  instrument->has_data = true;
  if (!scopes_locate(recording, place, &booking))
    return false;
  if (!booking.included)
    return true;
  return cells_add(recording, &instrument->cells, SCOPE_TOTAL, keys, number) &&
         (!booking.scope || cells_add(recording, &instrument->cells, booking.scope, keys, number));
}

static bool add_in_pieces(Recording *recording, Instrument *instrument, Place place,
                          const Keys *keys, int64_t end) {
  int64_t included = 0;
  while (place.time < end) {
    Booking booking;
    if (!scopes_locate(recording, place, &booking))
      return false;
    int64_t until = booking.until > place.time && booking.until < end ? booking.until : end;
    int64_t piece = until - place.time;
    included += booking.included ? piece : 0;
    if (booking.scope &&
        !cells_add(recording, &instrument->cells, booking.scope, keys, value_integer(piece)))
      return false;
    place.time = until;
  }
  return !included ||
         cells_add(recording, &instrument->cells, SCOPE_TOTAL, keys, value_integer(included));
}

bool instrument_add_span(Recording *recording, Instrument *instrument, Place place,
                         const Keys *keys, int64_t duration) {
  if (place.time == NO_TIME || duration <= 0 || place.time > INT64_MAX - duration)
    return instrument_add(recording, instrument, place, keys, value_integer(duration));
  instrument->has_data = true;
  if (!instrument->is_union)
    return add_in_pieces(recording, instrument, place, keys, place.time + duration);
  if (!coverage_add(&instrument->coverage, keys, (Stretch){place.time, place.time + duration}))
    return error_no_memory(&recording->error);
  const Stretches *fresh = &instrument->coverage.fresh;
  for (size_t i = 0; i < fresh->count; i++) {
    place.time = fresh->items[i].from;
    if (!add_in_pieces(recording, instrument, place, keys, fresh->items[i].to))
      return false;
  }
  return true;
}

bool instrument_cuts(Recording *recording, const Instrument *instrument, const Event *event,
                     Value number) {
  bool is_amount = event->schema->type->amount ||
                   (instrument->is_union &&
                    event_integer(recording, event, event->schema->start, NO_TIME) != NO_TIME);
  return instrument->is_sum && is_amount && number.kind == VALUE_INTEGER &&
         number.integer == event_integer(recording, event, event->schema->duration, -1);
}
