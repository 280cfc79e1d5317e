#include "stages/jfr/jfr.h"
#include "stages/jfr/jvm.h"

static const char *const FIELDS[] = {"startTime",      "duration",      "gcId",
                                     "name",           "cause",         "sumOfPauses",
                                     "longestPause",   "userTime",      "systemTime",
                                     "when",           "heapUsed",      "heapSpace",
                                     "edenUsedSize",   "edenTotalSize", "survivorUsedSize",
                                     "oldGenUsedSize", "edenSpace",     "fromSpace",
                                     "oldObjectSpace", "metaspace",     NULL};

const EventType *jfr_sign(const Jvm *jvm, Sign sign) {
  static const char *const names[SIGN_COUNT] = {"jdk.GCPhasePause", "jdk.GCCPUTime",
                                                "jdk.GarbageCollection", "jdk.EvacuationFailed",
                                                "jdk.PromotionFailed"};
  JfrStage *stage = stage_of(jvm);
  const Dispatch *dispatch = &jvm->process.recording->dispatch;
  if (stage->type_count != dispatch->types.count) {
    stage->type_count = dispatch->types.count;
    for (size_t i = 0; i < SIGN_COUNT; i++)
      stage->signs[i] = dispatch_find_type(dispatch, names[i]);
  }
  return stage->signs[sign];
}

static bool interpret(Names *names, void *name) {
  (void)names;
  Meaning *meaning = name;
  meaning->trigger = jvm_trigger(meaning->name.text.text);
  meaning->collector = jfr_find_collector(meaning->name.text.text);
  return true;
}

const Meaning *jfr_meaning(const Raw *raw, int field) {
  JfrStage *stage = raw->process->stage;
  return names_get(&stage->names, raw_value(raw, field));
}

Entry *entries_get(Jvm *jvm, Entries *entries, int64_t number, size_t size, bool *is_new) {
  Recording *recording = jvm->process.recording;
  Entry *entry = entries->latest;
  if (!entry || entry->number != number)
    entry = map_get_pointer(&entries->open, (uint64_t)number);
  *is_new = !entry;
  if (entry)
    return entries->latest = entry;
  entry = entries->spare ? entries->spare : arena_alloc(&recording->arena, 1, size);
  if (!entry || !map_put_pointer(&entries->open, (uint64_t)number, entry)) {
    error_no_memory(&recording->error);
    return NULL;
  }
  entries->spare = entry->next;
  *entry = (Entry){.number = number};
  return entries->latest = entry;
}

void entries_remove(Entries *entries, Entry *entry) {
  map_remove(&entries->open, (uint64_t)entry->number);
  entries->latest = NULL;
  entry->next = entries->spare;
  entries->spare = entry;
}

/* Most of a collection's raw events tell only of sizes. */
static bool wants_sizes(const Schema *collection) {
  static const char *const SIZES[] = {"heap_before", "heap_after", "heap_size", "promoted",
                                      "allocated",   "spaces",     "metaspace"};
  for (size_t i = 0; i < COUNT_OF(SIZES); i++)
    if (schema_wants_field(collection, SIZES[i]))
      return true;
  return false;
}

static bool start(Recording *recording, void **state) {
  static const struct {
    UniformKind kind;
    const Listener *listeners;
  } parts[] = {
      /* Scripts rely on a pause coming before its phases. */
      {GC_PAUSE, jfr_pause_listeners},
      {GC_COLLECTION, jfr_collection_listeners},
      {GC_PHASE, jfr_phase_listeners},
      {GC_THREAD, jfr_thread_listeners},
  };
  JfrStage *stage = *state = arena_alloc(&recording->arena, 1, sizeof *stage);
  if (!stage)
    return error_no_memory(&recording->error);
  stage->processes = (Processes){.recording = recording, .stage = stage, .size = sizeof(Jvm)};
  stage->names = names_new(recording, sizeof(Meaning), interpret);
  if (!jvm_open_outputs(&stage->outputs, recording))
    return false;
  /* An adapter that replaces the shipped one has always been given the pauses. */
  bool is_asked_for = recording_asks_for_stage(recording, "jfr");
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    if ((is_asked_for || parts[i].kind == GC_PAUSE) &&
        jvm_is_wanted(&stage->outputs, parts[i].kind) &&
        !jvm_listen(&stage->processes, parts[i].listeners, FIELDS))
      return false;
  if (is_asked_for && wants_sizes(stage->outputs.of[GC_COLLECTION].schema))
    return jvm_listen(&stage->processes, jfr_heap_listeners, FIELDS);
  return true;
}

static bool finish(Recording *recording, void *state) {
  (void)recording;
  const JfrStage *stage = state;
  for (Process *process = stage->processes.first; process; process = process->next) {
    Jvm *jvm = (Jvm *)process;
    if (!jfr_finish_pauses(jvm) || !jfr_finish_collections(jvm) || !jfr_finish_phases(jvm))
      return false;
  }
  return true;
}

static void free_stage(void *state) {
  JfrStage *stage = state;
  for (Process *process = stage->processes.first; process; process = process->next) {
    Jvm *jvm = (Jvm *)process;
    array_free(&jvm->queue.pauses);
    map_free(&jvm->collections.open);
    jfr_free_phases(jvm);
    map_free(&jvm->threads);
  }
  names_free(&stage->names);
}

const StageKind jfr_stage = {start, finish, free_stage};
