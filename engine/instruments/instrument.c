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
  if (recording->scopes.plain)
    return cells_add(recording, &instrument->cells, SCOPE_TOTAL, keys,
                     value_integer(end - place.time));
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

/* Adds what is covered of the window that ends with one stretch. The window is cut at the start of
 * the scope that it is booked to, so the total and a scope may get different numbers. */
static bool add_window(Recording *recording, Instrument *instrument, Place place, const Keys *keys,
                       size_t last) {
  Stretches *known = instrument->coverage.known;
  int64_t window_start = time_add(known->items[last].to, -instrument->window);
  Booking booking;
  if (!scopes_locate(recording, place, &booking))
    return false;
  ScopeId scopes[] = {SCOPE_TOTAL, booking.scope};
  size_t count = !booking.included ? 0 : booking.scope ? 2 : 1;
  for (size_t i = 0; i < count; i++) {
    int64_t scope_start = scopes_start(recording, scopes[i]);
    int64_t from = scope_start > window_start ? scope_start : window_start;
    Value covered = value_integer(covered_since(known, last, from));
    if (!cells_add(recording, &instrument->cells, scopes[i], keys, covered))
      return false;
  }
  return true;
}

/* The busiest window can always be slid until it ends where a stretch ends, so only those are
 * tried. A span that comes late also changes the windows of the stretches after it. */
static bool add_to_windows(Recording *recording, Instrument *instrument, Place place,
                           const Keys *keys, int64_t duration) {
  Coverage *coverage = &instrument->coverage;
  instrument->has_data = true;
  instrument->got_unplaced |= place.time == NO_TIME;
  if (place.time == NO_TIME || duration < 0)
    return true;
  if (!coverage_add(coverage, keys, place.time, time_add(place.time, duration)))
    return error_no_memory(&recording->error);
  int64_t reach = time_add(time_add(place.time, duration), instrument->window);
  for (size_t i = coverage->joined; i < coverage->known->count; i++) {
    if (i > coverage->joined)
      place.time = coverage->known->items[i].from;
    if (place.time > reach)
      break;
    if (!add_window(recording, instrument, place, keys, i))
      return false;
  }
  return true;
}

bool instrument_add_span(Recording *recording, Instrument *instrument, Place place,
                         const Keys *keys, int64_t duration) {
  if (instrument->window)
    return add_to_windows(recording, instrument, place, keys, duration);
  if (place.time == NO_TIME || duration <= 0 || place.time > INT64_MAX - duration)
    return instrument_add(recording, instrument, place, keys, value_integer(duration));
  instrument->has_data = true;
  if (!instrument->is_union)
    return add_in_pieces(recording, instrument, place, keys, place.time + duration);
  if (!coverage_add(&instrument->coverage, keys, place.time, place.time + duration))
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
