/* The lines about pauses: their record, their CPU times and their safepoint. */
#include <stdio.h>

#include "sources/jvmlog/unified/unified.h"

static Text name_of(const JvmFields *pause) {
  return text_over(pause->name.text, pause->name.size);
}

/* A pause is written as it ends, so one that holds another comes second, under an earlier id: JDK
 * 11 runs Serial's full collection inside a young one, and CMS may scavenge inside its remark. */
static bool holds(const JvmFields *outer, int64_t end, const JvmRecord *inner) {
  if (outer->id.integer >= inner->fields.id.integer ||
      outer->duration.integer < inner->fields.duration.integer)
    return false;
  if (text_starts(name_of(&inner->fields), "Pause Full"))
    return text_starts(name_of(outer), "Pause Young");
  return text_is(name_of(outer), "Pause Remark") && end != NO_TIME && inner->time != NO_TIME &&
         time_between(time_between(outer->duration.integer, end), inner->time) > 2 * MS;
}

bool unified_may_be_nested(const Unified *unified) {
  const JvmLog *log = &unified->log;
  const JvmFields *pause = &log->pause.fields;
  if (!log->holds_pause)
    return false;
  if (text_starts(name_of(pause), "Pause Full"))
    return ids_is_skipped(&log->ids, pause->id.integer - 1);
  return unified->awaited_remark >= 0 && pause->id.integer > unified->awaited_remark;
}

static void add_pause(JvmLog *log, const JvmLine *line, const Message *message,
                      const JvmFields *pause) {
  Unified *unified = (Unified *)log;
  int64_t time;
  if (!read_stamp(log, line, message->start, UNIQUE, &time))
    return;
  if (log->holds_pause && holds(pause, time, &log->pause))
    log->pause.fields.nested = value_boolean(true);
  if (text_is(name_of(pause), "Pause Initial Mark"))
    unified->awaited_remark = pause->id.integer;
  else if (!text_starts(name_of(pause), "Pause Young"))
    unified->awaited_remark = -1;
  ids_note(&log->ids, pause->id.integer,
           text_starts(name_of(pause), "Pause Young") ||
               text_starts(name_of(pause), "Pause Full") ||
               text_starts(name_of(pause), "Pause Init"));
  jvm_pause(log, time, pause);
}

/* Other lines are not the JVM's, or are rows of Shenandoah's statistics. */
static bool is_about_pause(Text text) {
  if (text_left(&text) > 1 && text.at[1] == ':')
    text_skip(&text, 3); /* a generation of ZGC */
  scan_word(&text, " ");
  return text_starts(text, "Pause ") && !text_find(text, "(G)") && !text_find(text, "(N)");
}

static bool is_only_name(Text text) {
  while (text_left(&text)) {
    if (scan_group(&text))
      continue;
    uint8_t byte = scan_byte(&text);
    if (!is_letter(byte) && byte != ' ' && byte != ':')
      return false;
  }
  return true;
}

static void read_other(JvmLog *log, const JvmLine *line, const Message *message) {
  if (!is_about_pause(message->text))
    return;
  if (is_only_name(message->text) && !line->whole->unfinished)
    add_begin(log, line, message);
  else
    jvm_unreadable(log, line);
}

void unified_read_pause(JvmLog *log, const JvmLine *line) {
  /* A start line ends in the pause's reason. */
  bool is_start = text_ends(line->text, ")") && !text_find(jvm_from_keyword(line), ">");
  Message message;
  if ((is_start && !jvm_wants(log, JVM_BEGIN) && log->ids.has_highest) ||
      !find_message(line, ID_REACH, &message))
    return;
  /* This tells that a full pause under the next id lies inside the log's first one. */
  if (is_start && !log->ids.has_highest && text_starts(message.text, "Pause Young"))
    ids_note(&log->ids, message.id.integer - 1, true);
  Sizes sizes = {0};
  Text name = message.text, tail;
  int64_t duration;
  bool is_record;
  if (is_start)
    is_record = false;
  else if (find_sizes(message.text, " ", &sizes, &name, &tail))
    is_record =
        scan_word(&tail, " ") && scan_figure(&tail, MS, &duration) && scan_word(&tail, "ms");
  else
    is_record = cut_figure(&name, " ", "ms", MS, &duration) && !text_find(name, "->");
  if (is_record)
    add_pause(log, line, &message,
              &(JvmFields){.duration = value_integer(duration),
                           .id = message.id,
                           .name = text_value(name),
                           .before = sizes.before,
                           .after = sizes.after,
                           .size = sizes.capacity});
  else
    read_other(log, line, &message);
}

void unified_read_cpu(JvmLog *log, const JvmLine *line) {
  Message message;
  if (!find_message(line, ID_REACH, &message))
    return;
  Text text = message.text;
  int64_t user, system, time;
  if (!(scan_word(&text, "User=") && scan_figure(&text, NS_PER_SECOND, &user) &&
        scan_word(&text, "s Sys=") && scan_figure(&text, NS_PER_SECOND, &system) &&
        scan_word(&text, "s Real="))) {
    jvm_unreadable(log, line);
    return;
  }
  /* The stamp is needed only to tell a copy, or for a record of its own. */
  bool has_copies = ((Unified *)log)->stamps.has_copies;
  if (!has_copies && jvm_set_cpu(log, message.id, user, system))
    return;
  if (read_stamp(log, line, message.start, MAY_REPEAT, &time) &&
      !jvm_set_cpu(log, message.id, user, system))
    jvm_add(log, JVM_CPU, time,
            &(JvmFields){
                .id = message.id, .user = value_integer(user), .system = value_integer(system)});
}

static bool scan_nanos_after(Text *text, const char *label, int64_t *ns) {
  return scan_past(text, label) && scan_whole(text, ns) && scan_word(text, " ns");
}

void unified_read_safepoint(JvmLog *log, const JvmLine *line) {
  Text text = jvm_from_keyword(line);
  scan_word(&text, "Safepoint \"");
  Text name = text_between(text.at, text_find(text, "\", "));
  int64_t wait, duration, time;
  if (!name.end)
    return;
  if (scan_nanos_after(&text, "Reaching safepoint: ", &wait) &&
      scan_nanos_after(&text, "Total: ", &duration)) {
    if (read_stamp(log, line, line->at, UNIQUE, &time))
      jvm_safepoint(log, time, duration, value_integer(wait), text_value(name));
  } else if (text_starts(text_between(name.end, text.end), "\", Time since")) {
    jvm_unreadable(log, line);
  }
}

void unified_read_operation(JvmLog *log, const JvmLine *line) {
  Text name = jvm_from_keyword(line);
  if (scan_past(&name, ": "))
    snprintf(((Unified *)log)->operation, OPERATION_SIZE, "%.*s", (int)text_left(&name), name.at);
}

void unified_read_stopped(JvmLog *log, const JvmLine *line) {
  char *operation = ((Unified *)log)->operation;
  int64_t time;
  if (read_stamp(log, line, line->at, MAY_REPEAT, &time) &&
      !jvm_stopped(log, time, jvm_from_keyword(line), value_string(*operation ? operation : NULL)))
    jvm_unreadable(log, line);
  *operation = '\0';
}
