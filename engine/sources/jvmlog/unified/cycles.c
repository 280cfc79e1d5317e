/* The lines about concurrent work, and about the threads that wait for it. */
#include "sources/jvmlog/unified/unified.h"

/* A start line has no figures outside parentheses. JDK 11 ends some in an uptime: "(2.317s)". */
static bool is_start_line(Text text) {
  if (text_ends(text, "s)"))
    return true;
  while (text_left(&text))
    if (scan_peek(&text) == '(' ? !scan_group(&text) : is_digit(scan_byte(&text)))
      return false;
  return true;
}

/* These lines are read even if nothing wants them, since the log's length and its holes must not
 * depend on the metrics. */
void unified_read_concurrent(JvmLog *log, const JvmLine *line) {
  Message message;
  int64_t time, duration;
  /* The keyword ends the id, or a generation of ZGC such as "y". */
  if (!find_message(line, ID_REACH, &message) ||
      (message.text.at != line->at + 2 && message.text.at != line->at - 1))
    return;
  Text name = message.text, head, tail;
  bool is_end = cut_figure(&name, " ", "ms", MS, &duration);
  if (!read_stamp(log, line, message.start, MAY_REPEAT, &time))
    return;
  parsing_cover(log->parsing, time);
  ids_note(&log->ids, message.id.integer, false);
  if (is_end && jvm_wants(log, JVM_CONCURRENT)) {
    JvmFields fields = {.duration = value_integer(duration), .id = message.id};
    Sizes sizes;
    if (find_sizes(name, " ", &sizes, &head, &tail) && text_left(&tail) == 0) {
      name = head;
      fields.before = sizes.before;
      fields.after = sizes.after;
    }
    fields.name = text_value(name);
    jvm_add(log, JVM_CONCURRENT, time, &fields);
  } else if (!is_end && jvm_wants(log, JVM_BEGIN) && is_start_line(name)) {
    jvm_add(log, JVM_BEGIN, time, &(JvmFields){.id = message.id, .name = text_value(name)});
  }
}

/* "104M(41%)", or in a table "104M (41%)". */
static bool scan_zgc_size(JvmLog *log, Text *text, Value *size) {
  int64_t percent;
  if (!scan_size(text, size))
    return false;
  scan_word(text, " ");
  if (!(scan_word(text, "(") && scan_whole(text, &percent) && scan_word(text, "%)")))
    return false;
  /* A brief log has the heap's limit nowhere else. */
  if (percent == 100 && !((Unified *)log)->heap_limit)
    unified_set_heap_limit(log, *size);
  return true;
}

static bool scan_zgc_result(JvmLog *log, Text text, JvmFields *fields) {
  int64_t duration;
  if (text_is(text, " Aborted"))
    return true;
  if (!(scan_word(&text, " ") && scan_zgc_size(log, &text, &fields->before) &&
        scan_word(&text, "->") && scan_zgc_size(log, &text, &fields->after)))
    return false;
  scan_word(&text, " ");
  if (scan_figure(&text, NS_PER_SECOND, &duration))
    fields->duration = value_integer(duration);
  scan_word(&text, "s");
  return text_left(&text) == 0;
}

void unified_read_zgc_collection(JvmLog *log, const JvmLine *line) {
  Message message;
  if (!find_message(line, ID_REACH, &message))
    return;
  Text tail = message.text;
  if (!scan_while(&tail, is_letter) || !scan_word(&tail, " Collection ") || !scan_group(&tail))
    return;
  JvmFields fields = {.id = message.id, .name = text_value(text_between(message.text.at, tail.at))};
  JvmKind kind = text_left(&tail) ? JVM_CYCLE : JVM_TRIGGER;
  int64_t time;
  if (kind == JVM_CYCLE && !scan_zgc_result(log, tail, &fields)) {
    jvm_unreadable(log, line);
  } else if (read_stamp(log, line, message.start, UNIQUE, &time)) {
    ids_note(&log->ids, message.id.integer, kind == JVM_TRIGGER);
    jvm_add(log, kind, time, &fields);
  }
}

/* The columns are Mark Start, Mark End, Relocate Start, Relocate End, High and Low. A generation's
 * own rows lack the last two. */
void unified_read_zgc_row(JvmLog *log, const JvmLine *line) {
  enum { MARK_START = 0, RELOCATE_END = 3, COLUMNS = 6, LABEL_REACH = 40 };
  Message message;
  Text text = jvm_from_keyword(line);
  const uint8_t *colon = text_find(text, ":");
  if (!find_message(line, LABEL_REACH, &message) || !colon || text_starts(message.text, "O:"))
    return;
  Text name = text_between(text.at + 1, colon);
  text.at = colon + 1;
  Value cells[COLUMNS] = {0};
  size_t count = 0;
  while (count < COLUMNS && scan_while(&text, is_space) &&
         (scan_word(&text, "-") || scan_zgc_size(log, &text, &cells[count])))
    count++;
  if (count == COLUMNS || (count > RELOCATE_END && text_is(name, "Allocated")))
    add_detail(log, line, message.start, JVM_USAGE,
               &(JvmFields){.id = message.id,
                            .name = text_value(name),
                            .before = cells[MARK_START],
                            .after = cells[RELOCATE_END]});
}

void unified_read_stall(JvmLog *log, const JvmLine *line) {
  Text thread = jvm_from_keyword(line);
  int64_t duration;
  scan_past(&thread, " (");
  Text name = text_between(line->at, thread.at - strlen(" ("));
  if (cut_figure(&thread, ") ", "ms", MS, &duration))
    add_detail(log, line, line->at, JVM_STALL,
               &(JvmFields){.duration = value_integer(duration),
                            .name = text_value(name),
                            .text = text_value(thread)});
  else if (is_message_start(line, line->at))
    jvm_unreadable(log, line);
}
