#include "sources/jvmlog/rules.h"

bool jvm_choose_rules(JvmLog *log, const JvmRule *rules, size_t count) {
  unsigned wanted = 0;
  for (JvmKind kind = 0; kind < JVM_KIND_COUNT; kind++)
    if (jvm_wants(log, kind))
      wanted |= FOR(kind);
  for (size_t i = 0; i < count; i++) {
    bool is_needed = !rules[i].only_for || (rules[i].only_for & wanted);
    if (is_needed && !parsing_ask(log->parsing, rules[i].keyword, (int)i))
      return false;
  }
  return true;
}

bool jvm_apply_rule(JvmLog *log, const JvmRule *rule, const Line *line, size_t at) {
  JvmLine trimmed = jvm_line(line, at);
  rule->read(log, &trimmed);
  return !error_failed(&log->source->recording->error);
}

void jvm_read_error(JvmLog *log, const JvmLine *line) {
  jvm_add(log, JVM_ERROR, LATEST_TIME, &(JvmFields){.name = text_value(jvm_from_keyword(line))});
}

/* A stack trace repeats the error of another, and class loading names it with no colon. */
void jvm_read_thrown_error(JvmLog *log, const JvmLine *line) {
  if (!text_ends(jvm_before_keyword(line), "Caused by: "))
    jvm_read_error(log, line);
}

void jvm_read_trigger(JvmLog *log, const JvmLine *line) {
  if (is_message_start(line, line->at))
    jvm_add(log, JVM_NOTE, LATEST_TIME, &(JvmFields){.name = text_value(jvm_from_keyword(line))});
}

/* The figure is a sum of short delays since the last such table, so it has no start. */
void jvm_read_pacing(JvmLog *log, const JvmLine *line) {
  Text before = jvm_before_keyword(line), thread = jvm_from_keyword(line);
  int64_t period, delay;
  cut_while(&before, is_in_figure);
  cut_while(&before, is_space);
  if (!scan_word(&thread, "%): ") || text_starts(thread, "<") ||
      !cut_figure(&before, "", " ms (", MS, &period))
    return;
  cut_while(&before, is_space);
  if (cut_figure(&before, "", " of", MS, &delay) && delay > 0)
    jvm_add(log, JVM_STALL, LATEST_TIME,
            &(JvmFields){.name = value_string("Allocation Pacing"),
                         .duration = value_integer(delay),
                         .text = text_value(thread)});
}
