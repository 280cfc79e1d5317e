/* Follows the runs of a JVM and its collector, emits gc.pause, and passes each pause on to the
 * parts that need more of it. */
#include "stages/jvmlog/jvm.h"
#include "stages/jvmlog/jvmlog.h"

/* Stamps are rounded to whole ms, which can move two of them this far against each other. */
enum { ROUNDING = 2 * 1000 * 1000 };

static const char *const FIELDS[] = {"start",  "duration", "id",     "name",   "before",
                                     "after",  "size",     "user",   "system", "safepoint",
                                     "nested", "indent",   "thread", "wait",   NULL};

/* JDK 11 adds uptimes to some names: "Concurrent Mark (2.317s, 2.483s)". */
static Value without_uptimes(Value name) {
  if (name.kind != VALUE_TEXT || name.size < 2 || memcmp(name.text + name.size - 2, "s)", 2) != 0)
    return name;
  uint32_t size = name.size - 1;
  while (size > 0 && strchr("0123456789.,s ", name.text[size - 1]))
    size--;
  return size >= 2 && memcmp(name.text + size - 2, " (", 2) == 0 ? value_text(name.text, size - 2)
                                                                 : name;
}

const Meaning *jvmlog_meaning(const Raw *raw) {
  LogStage *stage = raw->process->stage;
  return names_get(&stage->names, without_uptimes(raw_value(raw, IN_NAME)));
}

bool jvmlog_emit(const Jvm *jvm, UniformKind kind, const void *fields) {
  Origin origin = jvmlog_origin(jvm);
  return jvm_emit(&stage_of(jvm)->outputs, kind, &origin, fields);
}

static void note_process(Jvm *jvm) {
  int32_t pid = event_pid(jvm->process.recording, jvm->process.event);
  jvm->last_pid = pid;
  if (!is_known(jvm->domain) && pid != NO_ID)
    jvm->domain = value_integer(pid);
}

bool jvmlog_runs(const Jvm *jvm, const char *collector) {
  return jvm->collector && strcmp(jvm->collector, collector) == 0;
}

/* The collector logs, so a log without pauses means that there were none. ZGC is the exception, as
 * it prints its pauses only with -Xlog:gc*. */
static void supply(const Jvm *jvm) {
  const Outputs *outputs = &stage_of(jvm)->outputs;
  jvm_supply(outputs, GC_COLLECTION);
  if (jvmlog_runs(jvm, "ZGC")) {
    jvm_supply(outputs, GC_STALL);
  } else {
    jvm_supply(outputs, GC_PAUSE);
    jvm_supply(outputs, GC_PHASE);
  }
}

static bool set_collector(Jvm *jvm, const char *collector) {
  jvm->collector = collector;
  return !collector || jvmlog_emit(jvm, GC_CONFIG, &(GcConfig){value_string(collector)});
}

/* Takes a name as a sign of which collector runs, in a log that lacks its first lines. */
static bool infer_collector(Jvm *jvm, const Meaning *meaning) {
  if (!meaning->collector || jvm->has_banner)
    return true;
  /* Up to JDK 8, CMS could run with Serial's young generation. */
  bool is_news =
      !jvm->collector || (jvmlog_runs(jvm, "Serial") && strcmp(meaning->collector, "CMS") == 0);
  return !is_news || set_collector(jvm, meaning->collector);
}

static bool on_sign_of_collector(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  if (jvm->has_banner)
    return true;
  const Meaning *meaning = jvmlog_meaning(raw);
  return meaning && infer_collector(jvm, meaning);
}

static bool end_run(Jvm *jvm) {
  return phases_end_run(jvm) && collections_end_run(jvm);
}

static bool on_start(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  if (!end_run(jvm))
    return false;
  note_process(jvm);
  jvm->numbers = (Numbers){0};
  jvm->paused = (LastPause){0};
  jvm->pause_end = value_nil();
  jvm->failed_allocation = value_nil();
  memset(jvm->zgc, 0, sizeof jvm->zgc);
  if (!is_known(raw_value(raw, IN_NAME)))
    return true;
  const Meaning *banner = jvmlog_meaning(raw);
  jvm->has_banner = true;
  if (!banner || !set_collector(jvm, banner->collector))
    return false;
  supply(jvm);
  return true;
}

static bool on_header(const Raw *raw) {
  supply((Jvm *)raw->process);
  return true;
}

Value jvmlog_zgc_reason(const Jvm *jvm, int64_t number) {
  for (size_t i = 0; i < OPEN_LIMIT; i++)
    if (is_known(jvm->zgc[i].reason) && jvm->zgc[i].number == number)
      return jvm->zgc[i].reason;
  return value_nil();
}

static bool on_zgc_collection(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  const Meaning *meaning = jvmlog_meaning(raw);
  if (!meaning || (!jvmlog_runs(jvm, "ZGC") && !set_collector(jvm, "ZGC")))
    return false;
  int64_t number = raw_number(raw, IN_ID).integer;
  ZgcCollection *spare = jvm->zgc;
  for (ZgcCollection *other = jvm->zgc; other < jvm->zgc + OPEN_LIMIT; other++) {
    if (other->number == number)
      other->reason = value_nil();
    if (is_known(spare->reason) && (!is_known(other->reason) || other->number < spare->number))
      spare = other;
  }
  bool is_start = raw->detail;
  if (is_start) {
    *spare = (ZgcCollection){number, meaning->reason};
    supply(jvm);
  }
  return true;
}

/* One JVM's pauses never overlap, so one that seems to by the rounding of stamps starts later. */
static void separate(Jvm *jvm, Pause *pause) {
  Value overlap = value_minus(jvm->pause_end, pause->start);
  if (overlap.integer > 0 && overlap.integer <= ROUNDING) {
    pause->start = jvm->pause_end;
    /* It may now end after the log's last stamp, and the recording must hold it. */
    Recording *recording = jvm->process.recording;
    int64_t end = time_add(pause->start.integer, pause->duration.integer);
    if (end > recording->end)
      recording->end = end;
  }
  jvm->pause_end = is_known(pause->start) ? value_plus(pause->start, pause->duration) : value_nil();
}

static bool read_pause(const Raw *raw, Pause *pause) {
  Jvm *jvm = (Jvm *)raw->process;
  Value nested = raw_value(raw, IN_NESTED);
  /* By members, since gcc would first clear the struct, with an instruction that is slow to start.
   */
  pause->meaning = jvmlog_meaning(raw);
  pause->id = raw_number(raw, IN_ID);
  pause->start = raw_number(raw, IN_START);
  pause->duration = raw_number(raw, IN_DURATION);
  pause->before = raw_number(raw, IN_BEFORE);
  pause->after = raw_number(raw, IN_AFTER);
  pause->size = raw_number(raw, IN_SIZE);
  pause->user = raw_number(raw, IN_USER);
  pause->system = raw_number(raw, IN_SYSTEM);
  pause->is_nested = nested.kind == VALUE_BOOLEAN && nested.integer;
  if (!pause->meaning)
    return false;
  bool is_mark = pause->meaning->may_be_mark && !is_known(pause->before);
  pause->is_collection = pause->meaning->generation != NO_GENERATION && !is_mark;
  pause->number = is_known(pause->id) ? pause->id.integer : numbers_of_pause(&jvm->numbers, pause);
  if (!pause->is_nested)
    separate(jvm, pause);
  return true;
}

/* The runs in one log follow each other, so they are one series whatever their pids. */
static bool emit_pause(const Raw *raw, const Pause *pause) {
  const Jvm *jvm = (const Jvm *)raw->process;
  Value reason = pause->meaning->reason;
  return jvmlog_emit(
      jvm, GC_PAUSE,
      &(GcPause){
          .start = pause->start,
          .duration = pause->duration,
          .safepoint = raw_number(raw, IN_SAFEPOINT),
          .name = pause->meaning->name->text,
          .reason = is_known(reason) ? reason : jvmlog_zgc_reason(jvm, pause->number),
          .collection = value_integer(pause->number),
          .user_time = pause->user,
          .system_time = pause->system,
          .series = is_known(jvm->domain) ? value_string(jvm->process.source->path) : value_nil(),
      });
}

static bool on_pause(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  const Outputs *outputs = &stage_of(jvm)->outputs;
  Pause pause;
  note_process(jvm);
  if (!read_pause(raw, &pause) || !infer_collector(jvm, pause.meaning))
    return false;
  if (!pause.is_nested && !stalls_add_pause(jvm, &pause))
    return false;
  if (!pause.is_nested && jvm_is_wanted(outputs, GC_PAUSE) && !emit_pause(raw, &pause))
    return false;
  if (jvm_is_wanted(outputs, GC_PHASE) && !phases_add_pause(jvm, &pause))
    return false;
  return !jvm_is_wanted(outputs, GC_COLLECTION) || collections_add_pause(jvm, &pause);
}

static const Listener LISTENERS[] = {
    {"jvmlog.start", on_start, 0},
    {"jvmlog.header", on_header, 0},
    {"jvmlog.trigger", on_zgc_collection, true},
    {"jvmlog.cycle", on_zgc_collection, false},
    {"jvmlog.pause", on_pause, 0},
    {0},
};

static const Listener COLLECTOR_LISTENERS[] = {
    {"jvmlog.space", on_sign_of_collector, 0},
    {"jvmlog.concurrent", on_sign_of_collector, 0},
    {0},
};

/* The source reads only the lines whose events have a listener. */
static bool start(Recording *recording, void **state) {
  static const struct {
    UniformKind kind;
    const Listener *listeners;
  } parts[] = {{GC_PHASE, phases_listeners},
               {GC_COLLECTION, collections_listeners},
               {GC_STALL, stalls_listeners},
               {RUNTIME_STOP, stops_listeners}};
  if (!recording_asks_for_stage(recording, "jvmlog"))
    return true;
  LogStage *stage = *state = arena_alloc(&recording->arena, 1, sizeof *stage);
  if (!stage)
    return error_no_memory(&recording->error);
  stage->processes = (Processes){recording, stage, sizeof(Jvm), .by_file = true};
  stage->names = names_new(recording, sizeof(Meaning), meaning_interpret);
  if (!jvm_open_outputs(&stage->outputs, recording))
    return false;
  bool needs_collector =
      jvm_is_wanted(&stage->outputs, GC_CONFIG) || jvm_is_wanted(&stage->outputs, GC_COLLECTION);
  if (needs_collector && !jvm_listen(&stage->processes, COLLECTOR_LISTENERS, FIELDS))
    return false;
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    if (jvm_is_wanted(&stage->outputs, parts[i].kind) &&
        !jvm_listen(&stage->processes, parts[i].listeners, FIELDS))
      return false;
  return jvm_listen(&stage->processes, LISTENERS, FIELDS);
}

static bool finish(Recording *recording, void *state) {
  (void)recording;
  const LogStage *stage = state;
  for (Process *process = stage->processes.first; process; process = process->next)
    if (!end_run((Jvm *)process))
      return false;
  return true;
}

static void free_stage(void *state) {
  LogStage *stage = state;
  for (Process *process = stage->processes.first; process; process = process->next)
    phases_free(((Jvm *)process)->phases);
  names_free(&stage->names);
}

const StageKind jvmlog_stage = {start, finish, free_stage};
