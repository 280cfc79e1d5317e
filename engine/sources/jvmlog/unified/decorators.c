#include "sources/jvmlog/unified/decorators.h"

enum { PLACE_LIMIT = 16 };

/* No JVM has been up for this long, and the wall clock passed it in 2001. */
#define EARLIEST_UNIX_TIME (INT64_C(1000000000000) * MS)
/* A JVM names its collector within this time, and seldom starts as soon after its machine. */
#define START_UP (5 * NS_PER_SECOND)

/* Fills `fields` from 1 with up to `most` texts in brackets, the last one first. */
static unsigned split(Text head, Text *fields, unsigned most) {
  unsigned count = 0;
  cut_word(&head, " ");
  while (count < most && cut_word(&head, "]")) {
    const uint8_t *opening = memrchr(head.at, '[', text_left(&head));
    if (!opening)
      break;
    /* By members, since gcc would build the struct on the stack, and stall the CPU to copy it. */
    Text *field = &fields[++count];
    field->at = opening + 1;
    field->end = head.end;
    head.end = opening;
  }
  return count;
}

static bool scan_uptime(Text *text, int64_t *value) {
  const uint8_t *start = text->at;
  if (!scan_figure(text, NS_PER_SECOND, value))
    return false;
  Text figure = text_between(start, text->at);
  cut_while(&figure, is_digit);
  return text_left(&figure) > 0 && scan_word(text, "s");
}

static bool scan_millis(Text *text, int64_t *value) {
  return scan_whole(text, value) && !__builtin_mul_overflow(*value, MS, value) &&
         scan_word(text, "ms");
}

static bool scan_as(Decorator decorator, Text *text, int64_t *value) {
  switch (decorator) {
  case DATE:
    return scan_date(text, value);
  case UPTIME:
    return scan_uptime(text, value);
  case UPTIME_MILLIS:
    return scan_millis(text, value) && *value <= EARLIEST_UNIX_TIME;
  case TIME_MILLIS:
    return scan_millis(text, value) && *value > EARLIEST_UNIX_TIME;
  case TIME_NANOS:
  case UPTIME_NANOS:
  case EITHER_NANOS:
    return scan_whole(text, value) && scan_word(text, "ns");
  default:
    return scan_whole(text, value) && *value <= INT32_MAX;
  }
}

/* Fields are padded with spaces, and grow wider along the file. */
static bool read_as(Decorator decorator, Text text, int64_t *value) {
  scan_while(&text, is_space);
  cut_while(&text, is_space);
  return scan_as(decorator, &text, value) && text_left(&text) == 0;
}

static void move(Layout *layout, Decorator from, Decorator to) {
  layout->places[to] = layout->places[from];
  layout->values[to] = layout->values[from];
  layout->places[from] = 0;
  layout->values[from] = NO_TIME;
}

static void add(Layout *layout, Decorator decorator, unsigned place, int64_t value) {
  if (decorator == TIME_NANOS && layout->places[TIME_NANOS]) {
    decorator = UPTIME_NANOS;
  } else if (decorator == EITHER_ID && layout->places[EITHER_ID]) {
    move(layout, EITHER_ID, PID);
    decorator = TID;
  }
  layout->places[decorator] = place;
  layout->values[decorator] = value;
}

/* A lone figure in ns may be either clock. */
static void settle_nanos(Layout *layout, bool is_first) {
  if (!layout->places[TIME_NANOS] || layout->places[UPTIME_NANOS])
    return;
  int64_t nanos = layout->values[TIME_NANOS], uptime = layout_uptime(layout);
  if (uptime != NO_TIME) {
    if (nanos - uptime < 2 * MS && uptime - nanos < 2 * MS)
      move(layout, TIME_NANOS, UPTIME_NANOS);
  } else if (!is_first) {
    move(layout, TIME_NANOS, EITHER_NANOS);
  } else if (nanos < START_UP) {
    move(layout, TIME_NANOS, UPTIME_NANOS);
  }
}

Layout layout_learn(Text head, bool is_first) {
  static const Decorator shapes[] = {DATE,        UPTIME,     UPTIME_MILLIS,
                                     TIME_MILLIS, TIME_NANOS, EITHER_ID};
  Layout layout = {0};
  for (size_t i = 0; i < DECORATOR_COUNT; i++)
    layout.values[i] = NO_TIME;
  Text fields[PLACE_LIMIT + 1];
  for (unsigned place = split(head, fields, PLACE_LIMIT); place > 0; place--)
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
      int64_t value;
      if (read_as(shapes[i], fields[place], &value))
        add(&layout, shapes[i], place, value);
    }
  settle_nanos(&layout, is_first);
  while (layout.clock < NO_CLOCK && !layout.places[layout.clock])
    layout.clock++;
  return layout;
}

static inline bool read_place(const Layout *layout, Decorator decorator, const Text *fields,
                              unsigned count, int64_t *value) {
  unsigned place = layout->places[decorator];
  *value = NO_TIME;
  return !place || (place <= count && read_as(decorator, fields[place], value));
}

bool layout_read(const Layout *layout, Text head, Stamp *stamp) {
  Text fields[PLACE_LIMIT + 1];
  unsigned clock_place = layout->places[layout->clock];
  unsigned count = split(head, fields, clock_place ? clock_place : PLACE_LIMIT);
  return read_place(layout, layout->clock, fields, count, &stamp->time) &&
         read_place(layout, PID, fields, count, &stamp->pid) &&
         read_place(layout, TID, fields, count, &stamp->tid) &&
         read_place(layout, EITHER_ID, fields, count, &stamp->either_id);
}

int64_t layout_uptime(const Layout *layout) {
  if (layout->places[UPTIME_NANOS])
    return layout->values[UPTIME_NANOS];
  return layout->values[layout->places[UPTIME] ? UPTIME : UPTIME_MILLIS];
}

int64_t layout_unix_time(const Layout *layout) {
  return layout->values[layout->places[DATE] ? DATE : TIME_MILLIS];
}
