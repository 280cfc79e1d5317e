/* The lines that say how the JVM is set up. Some come before the banner that begins their run, so
 * their stamps are not read. */
#include "sources/jvmlog/unified/unified.h"

static void add_size(JvmLog *log, const char *name, Value size) {
  if (jvm_wants(log, JVM_SETTING))
    jvm_add(log, JVM_SETTING, LATEST_TIME, &(JvmFields){.name = value_string(name), .size = size});
}

void unified_read_version(JvmLog *log, const JvmLine *line) {
  Text version = jvm_from_keyword(line);
  if (is_message_start(line, line->at) && scan_word(&version, "Version: ") &&
      cut_word(&version, " (release)"))
    jvm_add(log, JVM_SETTING, LATEST_TIME,
            &(JvmFields){.name = value_string("Version"), .text = text_value(version)});
}

void unified_read_region_size(JvmLog *log, const JvmLine *line) {
  Text text = jvm_from_keyword(line);
  Value size;
  if (scan_past(&text, ": ") && scan_size(&text, &size) && text_left(&text) == 0) {
    ((Unified *)log)->region_size = size.integer;
    add_size(log, "Heap Region Size", size);
  }
}

/* ZGC repeats its limit in each cycle. */
void unified_set_heap_limit(JvmLog *log, Value size) {
  Unified *unified = (Unified *)log;
  if (size.integer != unified->heap_limit)
    add_size(log, "Max Capacity", size);
  unified->heap_limit = size.integer;
}

void unified_read_max_capacity(JvmLog *log, const JvmLine *line) {
  Text text = jvm_from_keyword(line);
  Value size;
  if (!text_ends(jvm_before_keyword(line), "Soft ") && scan_past(&text, ": ") &&
      scan_size(&text, &size))
    unified_set_heap_limit(log, size);
}

/* "32.00 MB" */
static bool scan_spaced_size(Text text, Value *size) {
  Text figure = text;
  int64_t bytes;
  scan_while(&text, is_in_figure);
  int64_t unit = scan_word(&text, " ") ? size_unit(scan_byte(&text)) : 0;
  if (!unit || !scan_figure(&figure, unit, &bytes))
    return false;
  *size = value_integer(bytes);
  return true;
}

/* The JVM reserves addresses for the largest heap. */
void unified_read_heap_address(JvmLog *log, const JvmLine *line) {
  Text text = jvm_from_keyword(line);
  Value size;
  if (scan_past(&text, ", size: ") && scan_spaced_size(text, &size))
    unified_set_heap_limit(log, size);
}

void unified_read_metaspace_limit(JvmLog *log, const JvmLine *line) {
  Text text = jvm_from_keyword(line);
  Value size;
  if (scan_past(&text, ": ") && scan_spaced_size(text, &size))
    add_size(log, "MaxMetaspaceSize", size);
}
