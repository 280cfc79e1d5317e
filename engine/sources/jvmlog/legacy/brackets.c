/* Follows the brackets of a log, line after line, and hands each one's text on as it closes. */
#include "sources/jvmlog/legacy/legacy.h"
#include "sources/jvmlog/vector.h"

/* A record that goes on for longer has lost its end. */
enum { RECORD_LINE_LIMIT = 2000, RECORD_SIZE_LIMIT = 1 << 20 };

static bool starts_with_any(Text text, const char *const *words) {
  for (; *words; words++)
    if (text_starts(text, *words))
      return true;
  return false;
}

/* Any flag's output may follow "[GC" directly. Without a stamp, only what is known to can tell a
 * record from an application's line. */
static bool opens_pause(Text head, Text rest) {
  static const char *const known[] = {"--",     "pause",  "remark",    "cleanup", "AdaptiveSize",
                                      "TLAB: ", "{Heap ", "Before GC", NULL};
  static const char *const others[] = {"concurrent-", "ref-proc", "Worker ", NULL};
  scan_while(&rest, is_space);
  uint8_t next = scan_peek(&rest);
  if (text_left(&rest) == 0 || is_digit(next) || next == '(' || next == '[' ||
      starts_with_any(rest, known))
    return true;
  LegacyStamps stamps = legacy_stamps(head);
  return legacy_is_stamped(&stamps) && !starts_with_any(rest, others);
}

bool legacy_opens_record(Text head, Text rest) {
  if (scan_word(&rest, "[GC") || scan_word(&rest, "[Full GC"))
    return opens_pause(head, rest);
  /* 0.907: [ParNew 45904K->38475K(83008K), 0.0600000 secs], without details up to JDK 5 */
  if (scan_word(&rest, "[ParNew ") || scan_word(&rest, "[Inc GC "))
    return is_digit(scan_peek(&rest)) && !text_find(head, "[");
  if (!scan_word(&rest, "[Pause ") && !scan_word(&rest, "[Concurrent "))
    return false;
  LegacyStamps stamps = legacy_stamps(head);
  return legacy_is_stamped(&stamps) || text_ends(rest, " ms]");
}

static inline Text text_from(const Legacy *legacy, size_t start) {
  const uint8_t *text = legacy->text.items ? legacy->text.items : (const uint8_t *)"";
  return text_between(text + start, text + legacy->text.count);
}

static void append(Legacy *legacy, const uint8_t *from, const uint8_t *to) {
  size_t size = (size_t)(to - from);
  if (!array_reserve(&legacy->text, size + 1)) {
    source_no_memory(legacy->log.source);
    return;
  }
  memcpy(legacy->text.items + legacy->text.count, from, size);
  legacy->text.count += size;
}

static void forget_record(Legacy *legacy) {
  legacy->depth = 0;
  legacy->excess_depth = 0;
  legacy->text.count = 0;
  legacy->parts.count = 0;
  legacy->has_inner = false;
  arena_reset(&legacy->names);
}

void legacy_abandon(Legacy *legacy) {
  if (legacy->has_inner)
    legacy_read_record(legacy, &legacy->inner,
                       text_over(legacy->inner_text.items, legacy->inner_text.count));
  forget_record(legacy);
}

static void drop_record(Legacy *legacy) {
  parsing_unreadable(legacy->log.parsing, legacy->brackets[0].line);
  legacy_abandon(legacy);
}

/* With -XX:+CMSScavengeBeforeRemark, a remark begins with a young collection's whole record. */
static bool is_scavenge_in_remark(const Legacy *legacy, const LegacyStamps *stamps, Text rest) {
  const Bracket *outer = &legacy->brackets[0];
  if (!legacy->may_nest || legacy->depth != 1 || !text_starts(rest, "[GC"))
    return false;
  if (stamps->uptime == NO_TIME || outer->time == NO_TIME)
    return true;
  int64_t lead = time_between(outer->time, time_add(stamps->uptime, legacy->log.timeline.offset));
  Text own = text_from(legacy, outer->start);
  return lead >= 0 && (lead < NS_PER_SECOND || text_starts(own, "GC (CMS Final Remark)"));
}

static void open_record(Legacy *legacy, const JvmLine *line, Text rest) {
  LegacyStamps stamps = legacy_stamps(text_from(legacy, 0));
  bool is_inner = legacy->depth > 0 && is_scavenge_in_remark(legacy, &stamps, rest);
  if (legacy->depth > 0 && !is_inner) {
    drop_record(legacy);
    /* The stamps were in the text that has been dropped. */
    stamps = legacy_stamps(text_between(line->text.at, rest.at));
  }
  if (!is_inner)
    legacy->lines = 0;
  legacy->may_nest = !is_inner && text_starts(rest, "[GC");
  legacy->brackets[legacy->depth++] = (Bracket){.start = legacy->text.count,
                                                .is_record = true,
                                                .time = legacy_place(legacy, &stamps, !is_inner),
                                                .id = stamps.id,
                                                .line = line->whole->number};
}

static void close_bracket(Legacy *legacy) {
  if (legacy->excess_depth) {
    legacy->excess_depth--;
    return;
  }
  const Bracket *bracket = &legacy->brackets[--legacy->depth];
  Text text = text_from(legacy, bracket->start);
  if (legacy->depth == 0) {
    legacy_read_record(legacy, bracket, text);
    forget_record(legacy);
    return;
  }
  if (bracket->is_record) {
    legacy->inner = *bracket;
    legacy->inner_text.count = 0;
    legacy->has_inner = bytes_append(&legacy->inner_text, text.at, text_left(&text)) ||
                        source_no_memory(legacy->log.source);
  } else if (legacy->wants_parts && legacy->brackets[legacy->depth - 1].is_record) {
    legacy_read_part(legacy, text);
  }
  legacy->text.count = bracket->start;
}

/* Returns the first bracket of either kind, or the end. */
static const uint8_t *find_bracket(Text text) {
  for (; text_left(&text) >= sizeof(Vector); text.at += sizeof(Vector)) {
    Vector bytes = vector_at(text.at);
    size_t place = vector_first((Vector)((bytes == '[') | (bytes == ']')));
    if (place < sizeof(Vector))
      return text.at + place;
  }
  while (text.at < text.end && *text.at != '[' && *text.at != ']')
    text.at++;
  return text.at;
}

/* Takes a bracket that closes on its line and holds no other, and gives its text. */
static bool scan_flat_bracket(Text *rest, Text *text) {
  const uint8_t *next = find_bracket(text_between(rest->at + 1, rest->end));
  if (next == rest->end || *next == '[')
    return false;
  *text = text_between(rest->at + 1, next);
  rest->at = next + 1;
  return true;
}

static bool is_in_range(uint8_t byte) {
  return is_digit(byte) || (byte >= 'a' && byte <= 'f') || byte == 'x' || byte == ',' ||
         byte == ' ';
}

/* -XX:+PrintHeapAtGC's ranges open with a bracket and close with a parenthesis. */
static bool scan_range(Text *rest) {
  Text after = *rest;
  if (!(scan_word(&after, "[0x") && scan_while(&after, is_in_range) && scan_word(&after, ")")))
    return false;
  *rest = after;
  return true;
}

/* Moves into a bracket that is no record, or past it if nobody reads it. */
static void open_part(Legacy *legacy, Text *rest) {
  if (legacy->depth > 0) {
    Text unread;
    legacy->may_nest &= text_starts(*rest, "[YG occupancy");
    if (!legacy->wants_parts && scan_flat_bracket(rest, &unread))
      return;
    if (legacy->depth == DEPTH_LIMIT)
      legacy->excess_depth++;
    else
      legacy->brackets[legacy->depth++] = (Bracket){.start = legacy->text.count};
  }
  text_skip(rest, 1);
}

/* Reads the bracket that `rest` starts with, or only opens it. */
static void read_opening(Legacy *legacy, const JvmLine *line, Text *rest) {
  Text head = text_between(line->text.at, rest->at), text;
  if ((text_starts(*rest, "[CMS-concurrent-") || text_starts(*rest, "[GC concurrent-")) &&
      scan_flat_bracket(rest, &text)) {
    legacy_read_concurrent(legacy, text_from(legacy, 0), text);
    if (text_starts(*rest, " [Times: ") && scan_word(rest, " "))
      scan_flat_bracket(rest, &text);
  } else if (legacy->depth == 0 && text_starts(*rest, "[Times: ")) {
    legacy_read_times(legacy, *rest);
    text_skip(rest, 1);
  } else if (legacy_opens_record(head, *rest) &&
             (legacy->depth == 0 || !text_starts(*rest, "[ParNew"))) {
    open_record(legacy, line, *rest);
    text_skip(rest, 1);
  } else if (!scan_range(rest)) {
    open_part(legacy, rest);
  }
}

static void read_stopped(Legacy *legacy, const JvmLine *line, Text between) {
  const uint8_t *at = text_find(between, JVM_STOPPED);
  if (!at)
    return;
  /* A concurrent record may lie between the line's stamps and this text. */
  size_t size = legacy->text.count;
  append(legacy, between.at, at);
  LegacyStamps stamps = legacy_stamps(text_from(legacy, 0));
  legacy->text.count = size;
  if (!jvm_stopped(&legacy->log, legacy_place(legacy, &stamps, true), text_between(at, between.end),
                   value_nil()))
    jvm_unreadable(&legacy->log, line);
}

/* "   1:          9000        5000000  [B": the name of an array class opens a bracket for good. */
static bool is_histogram_row(Text text) {
  scan_while(&text, is_space);
  return scan_while(&text, is_digit) && scan_word(&text, ":") && scan_while(&text, is_space) &&
         scan_while(&text, is_digit) && scan_while(&text, is_space) &&
         scan_while(&text, is_digit) && scan_while(&text, is_space);
}

static void read_line(Legacy *legacy, const JvmLine *line) {
  Text rest = line->text;
  while (text_left(&rest)) {
    Text between = text_between(rest.at, find_bracket(rest));
    /* Outside a record, a closing bracket is ordinary text. */
    while (legacy->depth == 0 && between.end < rest.end && *between.end == ']')
      between.end = find_bracket(text_between(between.end + 1, rest.end));
    if (legacy->depth == 0 && text_left(&between) > strlen(JVM_STOPPED))
      read_stopped(legacy, line, between);
    if (legacy->depth > 0 || between.end < rest.end)
      append(legacy, between.at, between.end);
    rest.at = between.end;
    if (scan_word(&rest, "]"))
      close_bracket(legacy);
    else if (text_left(&rest))
      read_opening(legacy, line, &rest);
  }
}

void legacy_read_brackets(JvmLog *log, const JvmLine *line) {
  Legacy *legacy = (Legacy *)log;
  if (legacy->depth > 0 && is_histogram_row(line->text)) {
    parsing_more(log->parsing);
    return;
  }
  read_line(legacy, line);
  if (legacy->depth == 0) {
    legacy->text.count = 0;
  } else if (++legacy->lines > RECORD_LINE_LIMIT || legacy->text.count > RECORD_SIZE_LIMIT) {
    drop_record(legacy);
  } else {
    const uint8_t *ending = (const uint8_t *)"\n";
    append(legacy, ending, ending + 1);
    parsing_more(log->parsing);
  }
}
