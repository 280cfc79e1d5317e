#include "sources/jvmlog/line_stamps.h"

#include "sources/jvmlog/rules.h"
#include "sources/jvmlog/vector.h"

/* Two outputs in one file may have different clocks, so each kind is a stream. */
typedef enum ClockKind { NO_STAMP, SECONDS, MILLIS, NANOS, DATE_AND_TIME } ClockKind;

/* "1.234s", "1234ms" or "1234000000ns" */
static ClockKind scan_counter(Text text, int64_t *time) {
  int64_t whole;
  if (!scan_whole(&text, &whole))
    return NO_STAMP;
  int64_t fraction = scan_fraction(&text, NS_PER_SECOND);
  ClockKind kind = scan_word(&text, "s")    ? SECONDS
                   : scan_word(&text, "ms") ? MILLIS
                   : scan_word(&text, "ns") ? NANOS
                                            : NO_STAMP;
  int64_t scale = kind == SECONDS ? NS_PER_SECOND : kind == MILLIS ? MS : 1;
  if (__builtin_mul_overflow(whole, scale, time) || __builtin_add_overflow(*time, fraction, time))
    return NO_STAMP;
  return kind;
}

/* Steps over decorators whose values do not matter, 16 bytes at a time, up to the first bracket
 * that no other follows. It may stop short near the end of the line. */
static void skip_decorators(Text *text) {
  for (const uint8_t *at = text->at; text->end - at > (ptrdiff_t)sizeof(Vector);
       at += sizeof(Vector)) {
    size_t place = vector_first((Vector)((vector_at(at) == ']') & (vector_at(at + 1) != '[')));
    if (place < sizeof(Vector)) {
      text->at = at + place + 1;
      return;
    }
  }
}

/* Steps over the decorators at the start of the text. A date serves only if there is no other
 * clock, since it can be set back. */
static ClockKind scan_decorators(Text *text, int64_t *time) {
  enum { FIELD_LIMIT = 80 };
  ClockKind kind = NO_STAMP;
  Text date = {0};
  while (scan_peek(text) == '[') {
    size_t reach = text_left(text) < FIELD_LIMIT ? text_left(text) : FIELD_LIMIT;
    const uint8_t *end = memchr(text->at, ']', reach);
    if (!end)
      break;
    Text field = text_between(text->at + 1, end);
    text->at = end + 1;
    if (kind != NO_STAMP || !is_digit(scan_peek(&field)))
      continue;
    if (text_left(&field) > strlen("2024-") && field.at[strlen("2024")] == '-')
      date = field;
    else
      kind = scan_counter(field, time);
    if (kind != NO_STAMP && scan_peek(text) == '[')
      skip_decorators(text);
  }
  return kind == NO_STAMP && date.at && scan_date(&date, time) ? DATE_AND_TIME : kind;
}

/* Where the decorators of a further line begin, if its line break was lost; else NULL. */
static const uint8_t *find_further_line(Text message) {
  while ((message.at = memchr(message.at, '[', text_left(&message))) != NULL) {
    const uint8_t *start = message.at;
    int64_t time;
    if (scan_decorators(&message, &time) != NO_STAMP && scan_peek(&message) == ' ')
      return start;
    if (message.at == start)
      message.at++;
  }
  return NULL;
}

/* After "GC(7) ". ZGC names the generation first. */
static bool is_pause(Text message) {
  if (text_left(&message) > 2 && message.at[1] == ':')
    message.at += strlen("y: ");
  return text_starts(message, "Pause ") && text_ends(message, "ms");
}

bool jvm_unified_stamp(void *context, const Line *line, LineStamp *stamp) {
  (void)context;
  Text text = text_over(line->text, line->size);
  stamp->stream = scan_decorators(&text, &stamp->time);
  const uint8_t *further = find_further_line(text);
  if (further) {
    stamp->next = (size_t)(further - (const uint8_t *)line->text);
    text.end = further;
  }
  if (stamp->stream == NO_STAMP)
    stamp->time = NO_TIME;
  scan_word(&text, " ");
  if (scan_word(&text, "GC(")) {
    cut_while(&text, is_space);
    bool has_id = scan_whole(&text, &stamp->number) && scan_word(&text, ") ");
    stamp->is_unique = is_pause(text);
    return has_id;
  }
  stamp->starts_run = text_starts(text, "Using ");
  return stamp->time != NO_TIME &&
         (stamp->starts_run || text_starts(text, "Safepoint \"") || text_starts(text, JVM_STOPPED));
}

/* "2024-05-01T12:00:00.123+0200: 2.240: #7: ", with a date or an uptime or both. */
static ClockKind scan_legacy_stamps(Text *text, int64_t *time) {
  bool has_date = text_left(text) > strlen("2024-") && text->at[strlen("2024")] == '-' &&
                  scan_date(text, time) && scan_word(text, ": ");
  Text rest = *text;
  int64_t uptime, id;
  bool has_uptime = scan_decimal(&rest, NS_PER_SECOND, &uptime) && scan_word(&rest, ": ");
  if (has_uptime) {
    *time = uptime;
    *text = rest;
  }
  if (scan_word(text, "#") && scan_whole(text, &id))
    scan_word(text, ": ");
  return has_uptime ? SECONDS : has_date ? DATE_AND_TIME : NO_STAMP;
}

/* Concurrent threads garble their stamps, and write into the middle of other records. The parser
 * finds several records on a line by their brackets. */
bool jvm_legacy_stamp(void *context, const Line *line, LineStamp *stamp) {
  (void)context;
  Text text = text_over(line->text, line->size);
  stamp->stream = scan_legacy_stamps(&text, &stamp->time);
  if (text_starts(text, JVM_STOPPED))
    return stamp->stream != NO_STAMP;
  bool is_record = text_starts(text, "[Full GC") || text_starts(text, "[Pause ") ||
                   (text_starts(text, "[GC") && !text_starts(text, "[GC concurrent") &&
                    !text_starts(text, "[GC ref-proc"));
  bool is_measured = is_record && text_find(text, " secs]");
  if (stamp->stream == NO_STAMP) {
    stamp->time = NO_TIME;
    return is_measured;
  }
  stamp->is_unique = is_measured;
  stamp->opens_record = is_record;
  return is_record;
}
