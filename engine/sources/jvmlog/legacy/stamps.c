/* The stamps before a record: "2024-05-01T12:00:00.123+0200: 2.240: #7: ". */
#include "sources/jvmlog/legacy/legacy.h"

static bool cut_uptime(Text *head, int64_t *uptime) {
  Text rest = *head;
  if (!cut_word(&rest, ": "))
    return false;
  Text millis = cut_while(&rest, is_digit);
  if (text_left(&millis) != 3 || !(cut_word(&rest, ".") || cut_word(&rest, ",")))
    return false;
  Text figure = text_between(cut_while(&rest, is_digit).at, millis.end);
  if (!scan_figure(&figure, NS_PER_SECOND, uptime))
    return false;
  *head = rest;
  return true;
}

static bool is_in_stamp(uint8_t byte) {
  return is_in_figure(byte) || byte == ':' || byte == ' ';
}

/* Threads that write at once may leave several uptimes between a date and its record. */
static Text find_date(Text head) {
  enum { SIZE_BEFORE_ZONE = sizeof "2024-05-01T12:00:00.123" - 1 };
  Text rest = head;
  Text zone = cut_while(&rest, is_in_stamp);
  Text none = text_between(head.end, head.end);
  if (!(cut_word(&rest, "+") || cut_word(&rest, "-")) || text_left(&rest) < SIZE_BEFORE_ZONE ||
      !text_find(zone, ": "))
    return none;
  Text date = text_between(rest.end - SIZE_BEFORE_ZONE, head.end);
  return date.at[strlen("2024-05-01")] == 'T' ? date : none;
}

LegacyStamps legacy_stamps(Text head) {
  enum { REACH = 64 };
  if (text_left(&head) > REACH)
    head.at = head.end - REACH;
  LegacyStamps stamps = {.uptime = NO_TIME};
  int64_t id;
  if (cut_figure(&head, "#", ": ", 1, &id))
    stamps.id = value_integer(id);
  cut_uptime(&head, &stamps.uptime);
  stamps.date = find_date(head);
  return stamps;
}

int64_t legacy_date(const LegacyStamps *stamps) {
  Text text = stamps->date;
  int64_t unix;
  return scan_date(&text, &unix) ? unix : NO_TIME;
}

int64_t legacy_place(Legacy *legacy, const LegacyStamps *stamps, bool in_order) {
  JvmLog *log = &legacy->log;
  Timeline *timeline = &log->timeline;
  int64_t stamp = stamps->uptime, to_unix = log->source->clock.to_unix;
  if (stamp == NO_TIME) {
    int64_t unix = legacy_date(stamps);
    if (unix == NO_TIME || to_unix == NO_TIME)
      return NO_TIME;
    stamp = time_between(to_unix, unix);
  }
  if (in_order && timeline_place(timeline, stamp) == NO_TIME) {
    timeline_restart(timeline, stamp, legacy_date(stamps));
    jvm_start(log, timeline_place(timeline, stamp), value_nil());
  }
  return time_add(stamp, timeline->offset);
}
