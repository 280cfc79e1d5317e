#include "sources/jvmlog/records.h"

enum { WAITING_LIMIT = 1000 };

#define FIELD(name, member, kind, unit)                                                            \
  { name, kind, unit, FIELD_VALUE, offsetof(JvmFields, member) / sizeof(Value), 0, NULL }

/* In the order of their names, as `gcm events` shows them. */
enum {
  AFTER = 1 << 0,
  BEFORE = 1 << 1,
  DURATION = 1 << 2,
  ID = 1 << 3,
  INDENT = 1 << 4,
  NAME = 1 << 5,
  NESTED = 1 << 6,
  SAFEPOINT = 1 << 7,
  SIZE = 1 << 8,
  START = 1 << 9,
  SYSTEM = 1 << 10,
  THREAD = 1 << 11,
  USER = 1 << 12,
  VALUE = 1 << 13,
  WAIT = 1 << 14,
  SPAN = START | DURATION | NAME,
};

static const Field FIELDS[] = {
    FIELD("after", after, VALUE_INTEGER, UNIT_BYTES),
    FIELD("before", before, VALUE_INTEGER, UNIT_BYTES),
    FIELD("duration", duration, VALUE_INTEGER, UNIT_NS),
    FIELD("id", id, VALUE_INTEGER, UNIT_NONE),
    FIELD("indent", indent, VALUE_INTEGER, UNIT_COUNT),
    FIELD("name", name, VALUE_TEXT, UNIT_NONE),
    FIELD("nested", nested, VALUE_BOOLEAN, UNIT_NONE),
    FIELD("safepoint", wait, VALUE_INTEGER, UNIT_NS),
    FIELD("size", size, VALUE_INTEGER, UNIT_BYTES),
    FIELD("start", start, VALUE_INTEGER, UNIT_TIME),
    FIELD("system", system, VALUE_INTEGER, UNIT_NS),
    FIELD("thread", text, VALUE_TEXT, UNIT_NONE),
    FIELD("user", user, VALUE_INTEGER, UNIT_NS),
    FIELD("value", text, VALUE_TEXT, UNIT_NONE),
    FIELD("wait", wait, VALUE_INTEGER, UNIT_NS),
};

static const struct {
  const char *name;
  unsigned fields;
} EVENTS[JVM_KIND_COUNT] = {
    [JVM_START] = {"jvmlog.start", NAME},
    [JVM_HEADER] = {"jvmlog.header", 0},
    [JVM_SETTING] = {"jvmlog.setting", NAME | VALUE | SIZE},
    [JVM_BEGIN] = {"jvmlog.begin", ID | NAME},
    [JVM_PAUSE] = {"jvmlog.pause",
                   SPAN | ID | BEFORE | AFTER | SIZE | USER | SYSTEM | SAFEPOINT | NESTED},
    [JVM_CONCURRENT] = {"jvmlog.concurrent", SPAN | ID | BEFORE | AFTER},
    [JVM_TRIGGER] = {"jvmlog.trigger", ID | NAME},
    [JVM_CYCLE] = {"jvmlog.cycle", SPAN | ID | BEFORE | AFTER},
    [JVM_PHASE] = {"jvmlog.phase", SPAN | ID | INDENT},
    [JVM_SPACE] = {"jvmlog.space", ID | NAME | BEFORE | AFTER | SIZE},
    [JVM_USAGE] = {"jvmlog.usage", ID | NAME | BEFORE | AFTER},
    [JVM_NOTE] = {"jvmlog.note", ID | NAME},
    [JVM_CPU] = {"jvmlog.cpu", ID | USER | SYSTEM},
    [JVM_STALL] = {"jvmlog.stall", SPAN | THREAD},
    [JVM_SAFEPOINT] = {"jvmlog.safepoint", SPAN | WAIT},
    [JVM_ERROR] = {"jvmlog.error", NAME},
};

bool jvm_log_open(JvmLog *log, Parsing *parsing, int64_t tolerance) {
  Source *source = parsing_source(parsing);
  *log = (JvmLog){.parsing = parsing,
                  .source = source,
                  .timeline = {.source = source, .tolerance = tolerance, .latest = NO_TIME},
                  .ids = {.source = source},
                  .pid = NO_ID,
                  .tid = NO_ID,
                  .emitted_at = NO_TIME};
  for (JvmKind kind = 0; kind < JVM_KIND_COUNT; kind++) {
    Field fields[COUNT_OF(FIELDS)];
    Schema description = {.name = EVENTS[kind].name, .fields = fields};
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
      if (EVENTS[kind].fields >> i & 1)
        fields[description.field_count++] = FIELDS[i];
    log->schemas[kind] = source_declare(source, &description);
    if (!log->schemas[kind])
      return false;
  }
  return true;
}

void jvm_log_close(JvmLog *log) {
  array_free(&log->waiting);
  arena_free(&log->texts);
}

static bool copy_text(Arena *arena, Value *text) {
  return text->kind != VALUE_TEXT || (text->text = arena_copy(arena, text->text, text->size));
}

static bool copy_texts(Arena *arena, JvmFields *fields) {
  return copy_text(arena, &fields->name) && copy_text(arena, &fields->text);
}

static void set_start(JvmFields *fields, int64_t time) {
  if (time > LATEST_TIME && fields->duration.kind == VALUE_INTEGER)
    fields->start = value_integer(time_between(fields->duration.integer, time));
}

/* Returns the event's copy of the fields, or NULL. */
static JvmFields *prepare(JvmLog *log, const JvmFields *fields) {
  Arena *payloads = parsing_payloads(log->parsing);
  JvmFields *copy = arena_copy(payloads, fields, sizeof *fields);
  if (copy && copy_texts(payloads, copy))
    return copy;
  source_no_memory(log->source);
  return NULL;
}

static void emit(JvmLog *log, JvmKind kind, int64_t time, int32_t pid, int32_t tid,
                 const JvmFields *payload) {
  if (!payload)
    return;
  /* Threads take their stamps before they take their turn to write. */
  if (time > LATEST_TIME && time > log->emitted_at)
    log->emitted_at = time;
  Event event = event_blank(log->schemas[kind]);
  event.time = time == NO_TIME ? NO_TIME : log->emitted_at;
  event.pid = pid;
  event.tid = tid;
  event.payload = payload;
  event.size = sizeof *payload;
  parsing_emit(log->parsing, &event);
}

static void emit_record(JvmLog *log, const JvmRecord *record) {
  emit(log, record->kind, record->time, record->pid, record->tid, prepare(log, &record->fields));
}

void jvm_release(JvmLog *log) {
  if (!log->holds_pause)
    return;
  log->holds_pause = false;
  emit_record(log, &log->pause);
  for (size_t i = 0; i < log->waiting.count; i++)
    emit_record(log, &log->waiting.items[i]);
  log->waiting.count = 0;
  arena_reset(&log->texts);
}

static bool keep(JvmLog *log, JvmRecord *record, JvmKind kind, int64_t time,
                 const JvmFields *fields) {
  *record = (JvmRecord){kind, time, log->pid, log->tid, *fields};
  set_start(&record->fields, time);
  return copy_texts(&log->texts, &record->fields) || source_no_memory(log->source);
}

void jvm_add(JvmLog *log, JvmKind kind, int64_t time, const JvmFields *fields) {
  if (log->holds_pause && log->waiting.count < WAITING_LIMIT) {
    if (!array_reserve(&log->waiting, 1))
      source_no_memory(log->source);
    else if (keep(log, &log->waiting.items[log->waiting.count], kind, time, fields))
      log->waiting.count++;
    return;
  }
  jvm_release(log);
  JvmFields *payload = prepare(log, fields);
  if (payload)
    set_start(payload, time);
  emit(log, kind, time, log->pid, log->tid, payload);
}

void jvm_add_part(JvmLog *log, JvmKind kind, const JvmFields *fields) {
  if (!log->holds_pause)
    return;
  const JvmRecord *pause = &log->pause;
  JvmFields *payload = prepare(log, fields);
  if (payload)
    payload->id = pause->fields.id;
  emit(log, kind, pause->time, pause->pid, pause->tid, payload);
}

void jvm_start(JvmLog *log, int64_t time, Value collector) {
  ids_end_run(&log->ids);
  jvm_add(log, JVM_START, time, &(JvmFields){.name = collector});
}

void jvm_pause(JvmLog *log, int64_t time, const JvmFields *fields) {
  jvm_release(log);
  log->holds_pause = keep(log, &log->pause, JVM_PAUSE, time, fields);
  log->pause.fields.nested = value_boolean(false);
}

bool jvm_set_cpu(JvmLog *log, Value id, int64_t user, int64_t system) {
  JvmFields *pause = &log->pause.fields;
  if (!log->holds_pause || pause->user.kind != VALUE_NIL ||
      (id.kind != VALUE_NIL && id.integer != pause->id.integer))
    return false;
  pause->user = value_integer(user);
  pause->system = value_integer(system);
  return true;
}

static bool is_around_pause(const JvmLog *log, int64_t time, int64_t duration) {
  const JvmRecord *pause = &log->pause;
  if (!log->holds_pause || (double)duration < 0.9 * (double)pause->fields.duration.integer)
    return false;
  return time == NO_TIME || pause->time == NO_TIME ||
         time_between(duration, time) <= time_add(pause->time, 2 * MS);
}

void jvm_safepoint(JvmLog *log, int64_t time, int64_t duration, Value wait, Value name) {
  if (is_around_pause(log, time, duration))
    log->pause.fields.wait = wait;
  jvm_release(log);
  if (jvm_wants(log, JVM_SAFEPOINT)) {
    jvm_add(log, JVM_SAFEPOINT, time,
            &(JvmFields){.duration = value_integer(duration), .wait = wait, .name = name});
  } else if (time != NO_TIME) {
    /* The log's length must not depend on the metrics. */
    parsing_cover(log->parsing, time_between(duration, time));
    parsing_cover(log->parsing, time);
  }
}

static Value seconds_after(Text text, const char *label) {
  int64_t ns;
  bool found = scan_past(&text, label) && scan_figure(&text, NS_PER_SECOND, &ns) &&
               scan_word(&text, " seconds");
  return found ? value_integer(ns) : value_nil();
}

/* Total time for which application threads were stopped: 0.0220520 seconds, Stopping threads took:
 * 0.0044822 seconds */
bool jvm_stopped(JvmLog *log, int64_t time, Text text, Value name) {
  Value duration = seconds_after(text, "stopped: ");
  if (duration.kind != VALUE_NIL)
    jvm_safepoint(log, time, duration.integer, seconds_after(text, "took: "), name);
  return duration.kind != VALUE_NIL;
}
