/* The lines inside a pause: the sizes of generations, remarks, and phases. */
#include "sources/jvmlog/unified/unified.h"

/* Nil if they are too many to count. */
static Value region_bytes(const JvmLog *log, int64_t regions) {
  int64_t bytes;
  if (__builtin_mul_overflow(regions, ((const Unified *)log)->region_size, &bytes))
    return value_nil();
  return value_integer(bytes);
}

void unified_read_regions(JvmLog *log, const JvmLine *line) {
  Message message;
  if (!((Unified *)log)->region_size || !find_message(line, ID_REACH + 8, &message))
    return;
  Text text = message.text;
  size_t name_size = scan_while(&text, is_letter);
  int64_t before, after;
  if (name_size && scan_word(&text, " regions: ") && scan_whole(&text, &before) &&
      scan_word(&text, "->") && scan_whole(&text, &after))
    add_detail(log, line, message.start, JVM_SPACE,
               &(JvmFields){.id = message.id,
                            .name = value_text((const char *)message.text.at, name_size),
                            .before = region_bytes(log, before),
                            .after = region_bytes(log, after)});
}

/* "NAME: 1156K->1253K(81920K)". From JDK 11 on, a capacity may follow the first size too. */
static bool scan_space(const Message *message, JvmFields *fields) {
  Text text = message->text;
  fields->id = message->id;
  fields->name = value_text((const char *)message->text.at, scan_while(&text, is_letter));
  if (!scan_word(&text, ": ") || !scan_size(&text, &fields->before))
    return false;
  scan_group(&text);
  return scan_word(&text, "->") && scan_size(&text, &fields->after) && scan_word(&text, "(") &&
         scan_size(&text, &fields->size) && scan_word(&text, ")");
}

void unified_read_space(JvmLog *log, const JvmLine *line) {
  Message message;
  JvmFields fields = {0};
  if (find_message(line, ID_REACH, &message) && scan_space(&message, &fields))
    add_detail(log, line, message.start, JVM_SPACE, &fields);
}

void unified_read_metaspace(JvmLog *log, const JvmLine *line) {
  Message message;
  JvmFields fields = {0};
  if (!find_message(line, ID_REACH, &message))
    return;
  if (!scan_space(&message, &fields)) {
    Text text = jvm_from_keyword(line);
    fields = (JvmFields){.id = message.id, .name = value_string("Metaspace")};
    if (!(scan_past(&text, ": ") && scan_size(&text, &fields.after) && scan_word(&text, " used")))
      return;
  }
  add_detail(log, line, message.start, JVM_USAGE, &fields);
}

void unified_read_note(JvmLog *log, const JvmLine *line) {
  Message message = {.start = line->at};
  JvmFields fields = {.name = text_value(jvm_from_keyword(line))};
  if (is_message_start(line, line->at) || find_message(line, ID_REACH, &message)) {
    fields.id = message.id;
    add_detail(log, line, message.start, JVM_NOTE, &fields);
  }
}

void unified_read_phase_start(JvmLog *log, const JvmLine *line) {
  Text rest = jvm_from_keyword(line);
  Message message;
  scan_word(&rest, ",start");
  scan_while(&rest, is_space);
  if (scan_word(&rest, "] ") && find_message(line, 0, &message) && message.start == rest.at)
    add_begin(log, line, &message);
}

/* Other messages end in a time too, but hold further figures. */
static bool is_phase_name(Text name) {
  if (!is_upper(scan_peek(&name)))
    return false;
  for (uint8_t previous = 0; text_left(&name);) {
    uint8_t byte = scan_byte(&name);
    if (byte == '=' || byte == ',')
      return false;
    if (is_digit(byte) && !is_letter(previous) && !is_digit(previous)) {
      scan_while(&name, is_digit);
      uint8_t next = scan_peek(&name);
      if (is_upper(next) || next == '%' || next == ' ')
        return false;
    }
    previous = byte;
  }
  return true;
}

/* A phase with a start line is written as it ends. Those of G1's young pauses are written together,
 * later, with a colon, and nest by their indent. */
void unified_read_phase(JvmLog *log, const JvmLine *line) {
  Message message;
  int64_t duration;
  if (!text_ends(line->text, "ms") || !find_message(line, SIZE_MAX, &message))
    return;
  Text name = message.text;
  if (!cut_figure(&name, " ", "ms", MS, &duration))
    return;
  size_t indent = scan_while(&name, is_space);
  bool is_listed = cut_word(&name, ":");
  if (is_phase_name(name))
    add_detail(log, line, message.start, JVM_PHASE,
               &(JvmFields){.duration = value_integer(duration),
                            .id = message.id,
                            .name = text_value(name),
                            .indent = is_listed ? value_integer((int64_t)indent) : value_nil()});
}
