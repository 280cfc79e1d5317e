/* What the brackets of a log say. */
#include "sources/jvmlog/legacy/legacy.h"

#define FAILED "promotion failed"

enum { NAME_SIZE = 256, PART_LIMIT = 10000 };

static bool is_in_step_name(uint8_t byte) {
  return is_letter(byte) || byte == '-';
}

/* CMS-concurrent-sweep: 0.021/0.024 secs
 * GC concurrent-mark-end, 0.1490580 secs */
void legacy_read_concurrent(Legacy *legacy, Text head, Text text) {
  scan_word(&text, "GC ");
  Text name = text;
  scan_while(&text, is_in_step_name);
  name.end = text.at;
  if (text_is(name, "concurrent-string-deduplication"))
    return; /* It runs on its own, outside any cycle. */
  cut_word(&name, "-start");
  cut_word(&name, "-end");
  LegacyStamps stamps = legacy_stamps(head);
  JvmFields fields = {.id = stamps.id, .name = text_value(name)};
  int64_t duration;
  if (cut_figure(&text, "", " secs", NS_PER_SECOND, &duration))
    fields.duration = value_integer(duration);
  if (stamps.id.kind != VALUE_NIL)
    ids_note(&legacy->log.ids, stamps.id.integer, false);
  jvm_add(&legacy->log, fields.duration.kind == VALUE_NIL ? JVM_BEGIN : JVM_CONCURRENT,
          legacy_place(legacy, &stamps, false), &fields);
}

static void keep_part(Legacy *legacy, JvmKind kind, Text name, JvmFields fields) {
  if (!jvm_wants(&legacy->log, kind) || legacy->parts.count == PART_LIMIT)
    return;
  fields.name = value_text(arena_copy(&legacy->names, name.at, text_left(&name)), text_left(&name));
  if (!fields.name.text || !array_push(&legacy->parts, (Part){kind, fields}))
    source_no_memory(legacy->log.source);
}

static void keep_notes(Legacy *legacy, Text text) {
  const uint8_t *note = jvm_wants(&legacy->log, JVM_NOTE) ? text_find(text, "(promotion") : NULL;
  if (note && text_starts(text_between(note + 1, text.end), FAILED))
    keep_part(legacy, JVM_NOTE, text_between(note + 1, note + 1 + strlen(FAILED)), (JvmFields){0});
}

static bool is_in_part_name(uint8_t byte) {
  return is_letter(byte) || byte == ' ' || byte == '-';
}

static bool is_not_letter(uint8_t byte) {
  return !is_letter(byte);
}

/* ParNew (promotion failed): 39424K->3641K(44288K), 0.0167933 secs */
void legacy_read_part(Legacy *legacy, Text text) {

  Text name = text, rest = text, head, tail;
  scan_while(&rest, is_in_part_name);
  name.end = rest.at;
  cut_while(&name, is_not_letter);
  if (!is_letter(scan_peek(&name)) || text_left(&name) < 2)
    return;
  keep_notes(legacy, text);
  Sizes sizes;
  int64_t duration;
  if (find_sizes(text, ": ", &sizes, &head, &tail))
    keep_part(legacy, JVM_SPACE, name,
              (JvmFields){.before = sizes.before, .after = sizes.after, .size = sizes.capacity});
  /* The phases that G1 lists below a pause have an indent of 3, and do not lie inside these. */
  Text record = text_over(legacy->text.items, legacy->text.count);
  text_skip(&record, legacy->brackets[0].start);
  int64_t indent = text_starts(record, "GC pause") ? 3 : 2;
  if (cut_figure(&text, ", ", " secs", NS_PER_SECOND, &duration))
    keep_part(legacy, JVM_PHASE, name,
              (JvmFields){.duration = value_integer(duration), .indent = value_integer(indent)});
}

/* Other flags print figures in parentheses: "(max 15)", "(plab_sz = 8  desired_plab_sz = 256)". */
static bool is_description(Text group) {
  if (!is_letter(group.at[1]))
    return false;
  for (const uint8_t *at = group.at; at + 1 < group.end; at++)
    if (at[0] == ' ' && is_digit(at[1]))
      return false;
  return true;
}

/* Writes "GC pause (G1 Evacuation Pause) (young)" into `name`. */
static Value name_pause(Text text, char name[NAME_SIZE]) {
  Text rest = text;
  Value first = value_string("GC");
  if (scan_word(&rest, "Full GC") || scan_word(&rest, "GC pause") ||
      scan_word(&rest, "GC remark") || scan_word(&rest, "GC cleanup"))
    first = text_value(text_between(text.at, rest.at));
  size_t size = first.size;
  memcpy(name, first.text, size);
  while ((text.at = text_find(text, "(")) != NULL) {
    if (text_left(&text) < 2 || is_digit(text.at[1])) {
      text.at++; /* It is a capacity. */
      continue;
    }
    Text group = text;
    if (!scan_group(&text))
      break;
    group.end = text.at;
    if (is_description(group) && size + 1 + text_left(&group) <= NAME_SIZE) {
      name[size++] = ' ';
      memcpy(name + size, group.at, text_left(&group));
      size += text_left(&group);
    }
  }
  return value_text(name, size);
}

/* A mark of CMS ends in one size and the capacity: " 41000K(240000K)". */
static void read_occupancy(Text text, Sizes *sizes) {
  const uint8_t *space = memrchr(text.at, ' ', text_left(&text));
  Sizes found = {0};
  text.at = space ? space + 1 : text.end;
  if (scan_size(&text, &found.after) && scan_word(&text, "(") &&
      scan_size(&text, &found.capacity) && text_is(text, ")"))
    *sizes = found;
}

static void add_parts(Legacy *legacy, Text text) {
  JvmLog *log = &legacy->log;
  /* Parallel marks a failed promotion so: "[GC (Allocation Failure) --[PSYoungGen: ...". */
  if (jvm_wants(log, JVM_NOTE)) {
    scan_word(&text, "GC");
    scan_word(&text, " ");
    scan_group(&text);
    scan_word(&text, " ");
    if (text_starts(text, "--"))
      jvm_add_part(log, JVM_NOTE, &(JvmFields){.name = value_string(FAILED)});
  }
  for (size_t i = 0; i < legacy->parts.count; i++)
    jvm_add_part(log, legacy->parts.items[i].kind, &legacy->parts.items[i].fields);
}

static int64_t end_of(const Bracket *record, int64_t duration) {
  return record->time == NO_TIME ? NO_TIME : time_add(record->time, duration);
}

/* GC (Allocation Failure) 1.947:  39424K->3641K(126208K), 0.0168926 secs */
static void read_pause(Legacy *legacy, const Bracket *record, Text text) {
  JvmLog *log = &legacy->log;
  int64_t duration;
  if (!cut_figure(&text, ", ", " secs", NS_PER_SECOND, &duration)) {
    parsing_unreadable(log->parsing, record->line);
    return;
  }
  char name[NAME_SIZE];
  Sizes sizes = {0};
  Text head, tail;
  if (!find_sizes(text, " ", &sizes, &head, &tail))
    read_occupancy(text, &sizes);
  if (record->id.kind != VALUE_NIL)
    ids_note(&log->ids, record->id.integer,
             !text_starts(text, "GC remark") && !text_starts(text, "GC cleanup") &&
                 !text_starts(text, "GC (CMS"));
  if (legacy->has_inner && legacy->inner.id.kind != VALUE_NIL)
    ids_note(&log->ids, legacy->inner.id.integer, false);
  jvm_pause(log, end_of(record, duration),
            &(JvmFields){.duration = value_integer(duration),
                         .id = record->id,
                         .name = name_pause(text, name),
                         .before = sizes.before,
                         .after = sizes.after,
                         .size = sizes.capacity});
  add_parts(legacy, text);
}

/* Pause Init Mark, start
 * Concurrent cleanup 700M->210M(1024M), 0.050 ms
 * With details, each step has both lines, and the second is stamped at its end. */
static void read_shenandoah(Legacy *legacy, const Bracket *record, Text text) {
  JvmLog *log = &legacy->log;
  bool had_start_line = legacy->has_start_line;
  legacy->has_start_line = text_ends(text, ", start");
  int64_t duration;
  if (legacy->has_start_line)
    return;
  if (!cut_figure(&text, ", ", " ms", MS, &duration)) {
    parsing_unreadable(log->parsing, record->line);
    return;
  }
  Sizes sizes = {0};
  Text name = text, tail;
  find_sizes(text, " ", &sizes, &name, &tail);
  /* Other messages may have come between the name and the figures. */
  const uint8_t *ending = text_find(name, "\n");
  if (ending)
    name.end = ending;
  JvmFields fields = {.duration = value_integer(duration),
                      .id = record->id,
                      .name = text_value(name),
                      .before = sizes.before,
                      .after = sizes.after,
                      .size = sizes.capacity};
  int64_t time = had_start_line ? record->time : end_of(record, duration);
  if (text_starts(name, "Pause "))
    jvm_pause(log, time, &fields);
  else
    jvm_add(log, JVM_CONCURRENT, time, &fields);
}

void legacy_read_record(Legacy *legacy, const Bracket *record, Text text) {
  if (text_starts(text, "Pause ") || text_starts(text, "Concurrent "))
    read_shenandoah(legacy, record, text);
  else
    read_pause(legacy, record, text);
}

/* [Times: user=0.01 sys=0.00, real=0.02 secs] */
void legacy_read_times(Legacy *legacy, Text text) {
  int64_t user, system;
  if (scan_word(&text, "[Times: user=") && scan_figure(&text, NS_PER_SECOND, &user) &&
      scan_word(&text, " sys=") && scan_figure(&text, NS_PER_SECOND, &system) &&
      scan_word(&text, ", real="))
    jvm_set_cpu(&legacy->log, value_nil(), user, system);
}
