/* gc.phase. JFR has an event type per level and no links to parents, so the phases of a collection
 * are gathered and nested by time. */
#include "stages/jfr/jvm.h"

enum {

  ROUNDING = 100, /* ns, from ticks */
  MOST_MOVES = 32,
  CONCURRENT = 1 << 8,
};

typedef struct Phase {
  const Name *name;
  int64_t start;
  int64_t duration;
  int level;
  bool concurrent;
  struct Phase *parent;
  const Path *path; /* NULL until a phase inside it needs it */
} Phase;

typedef struct Tree {
  Entry entry;
  ARRAY(Phase) phases;
  int64_t paused;
} Tree;

/* Parents come before their children. */
static int by_start(const void *left, const void *right) {
  const Phase *a = left, *b = right;
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  if (a->level != b->level)
    return a->level - b->level;
  return (a->duration > b->duration) - (a->duration < b->duration);
}

static bool is_sorted(const Tree *tree) {
  for (size_t i = 1; i < tree->phases.count; i++)
    if (by_start(&tree->phases.items[i - 1], &tree->phases.items[i]) > 0)
      return false;
  return true;
}

/* NULL with the error set. */
static const Path *path_of(Names *names, Phase *phase) {
  if (!phase->path) {
    const Path *parent = phase->parent ? path_of(names, phase->parent) : NULL;
    if (parent || !phase->parent)
      phase->path = names_path(names, parent, phase->name);
  }
  return phase->path;
}

static bool emit_phase(const Jvm *jvm, int64_t number, const Phase *phase, Value worker) {
  JfrStage *stage = stage_of(jvm);
  const Path *parent = phase->parent ? path_of(&stage->names, phase->parent) : NULL;
  if (phase->parent && !parent)
    return false;
  Origin origin = jvm_origin(&jvm->process);
  return jvm_emit(&stage->outputs, GC_PHASE, &origin,
                  &(GcPhase){.start = value_integer(phase->start),
                             .duration = value_integer(phase->duration),
                             .name = phase->name->text,
                             .level = value_integer(phase->level),
                             .concurrent = value_boolean(phase->concurrent),
                             .collection = value_integer(number),
                             .parent = parent ? parent->text : value_nil(),
                             .worker = worker});
}

/* Each phase goes inside the nearest one of a lower level and the same type in which it starts. */
static bool emit_tree(Jvm *jvm, int64_t number) {
  Tree *tree = map_get_pointer(&jvm->phases.open, (uint64_t)number);
  if (!tree)
    return true;
  entries_remove(&jvm->phases, &tree->entry);
  if (!is_sorted(tree))
    qsort(tree->phases.items, tree->phases.count, sizeof(Phase), by_start);
  Phase *latest[2] = {0};
  for (size_t i = 0; i < tree->phases.count; i++) {
    Phase *phase = &tree->phases.items[i];
    Phase *parent = latest[phase->concurrent];
    while (parent && (parent->level >= phase->level ||
                      time_add(parent->start, parent->duration) < phase->start))
      parent = parent->parent;
    phase->parent = parent;
    latest[phase->concurrent] = phase;
    if (!emit_phase(jvm, number, phase, value_nil()))
      return false;
  }
  return true;
}

static bool gather(Jvm *jvm, int64_t number, Phase phase) {
  bool is_new;
  Tree *tree = (Tree *)entries_get(jvm, &jvm->phases, number, sizeof *tree, &is_new);
  if (!tree)
    return false;
  if (is_new) {
    tree->phases.count = 0;
    tree->paused = 0;
  }
  if (phase.level == 0 && !phase.concurrent)
    tree->paused = time_add(tree->paused, phase.duration);
  if (!array_push(&tree->phases, phase))
    return error_no_memory(&jvm->process.recording->error);
  /* Phases come as they end, so a parent follows its few children. Putting it before them spares a
   * sort. */
  Phase *place = &tree->phases.items[tree->phases.count - 1];
  for (int moves = 0;
       moves < MOST_MOVES && place > tree->phases.items && by_start(place - 1, &phase) > 0;
       moves++, place--)
    *place = place[-1];
  *place = phase;
  return true;
}

static bool on_phase(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  Value start = raw_number(raw, IN_START), duration = raw_number(raw, IN_DURATION);
  Value id = raw_number(raw, IN_ID);
  if (!is_known(id) || !is_known(start) || !is_known(duration))
    return true;
  const Meaning *meaning = jfr_meaning(raw, IN_NAME);
  if (!meaning)
    return false;
  Phase phase = {.name = &meaning->name,
                 .start = start.integer,
                 .duration = duration.integer,
                 .level = raw->detail % CONCURRENT,
                 .concurrent = raw->detail >= CONCURRENT};
  /* Each of Shenandoah's workers reports its share of a phase under the phase's own event type. */
  const char *thread = raw->event->comm;
  if (phase.concurrent && thread && starts_with(thread, "Shenandoah GC Threads#"))
    return emit_phase(jvm, id.integer, &phase, value_boolean(true));
  if (!gather(jvm, id.integer, phase))
    return false;
  bool is_last = is_known(jvm->last_end) && jvm->last_end.integer == raw->event->time;
  return phase.level > 0 ||
         emit_tree(jvm, is_last ? id.integer : time_add(id.integer, -MOST_AT_ONCE));
}

/* A last pause ends with its collection, and the two come in either order. */
static bool on_collection(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  Value id = raw_number(raw, IN_ID);
  const Tree *tree = is_known(id) ? map_get_pointer(&jvm->phases.open, (uint64_t)id.integer) : NULL;
  jvm->last_end = value_integer(raw->event->time);
  if (!tree || time_add(tree->paused, ROUNDING) < raw_number(raw, IN_SUM).integer)
    return true;
  return emit_tree(jvm, id.integer);
}

static int by_number(const void *left, const void *right) {
  int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

bool jfr_finish_phases(Jvm *jvm) {
  Recording *recording = jvm->process.recording;
  const Map *open = &jvm->phases.open;
  int64_t *numbers = arena_alloc(&recording->arena, open->count + 1, sizeof *numbers);
  if (!numbers)
    return error_no_memory(&recording->error);
  size_t count = 0;
  for (size_t i = 0; i < open->capacity; i++)
    if (open->slots[i].value)
      numbers[count++] = (int64_t)open->slots[i].key;
  qsort(numbers, count, sizeof *numbers, by_number);
  for (size_t i = 0; i < count; i++)
    if (!emit_tree(jvm, numbers[i]))
      return false;
  return true;
}

void jfr_free_phases(Jvm *jvm) {
  Map *open = &jvm->phases.open;
  for (size_t i = 0; i < open->capacity; i++)
    if (open->slots[i].value)
      array_free(&((Tree *)(uintptr_t)open->slots[i].value)->phases);
  for (Entry *entry = jvm->phases.spare; entry; entry = entry->next)
    array_free(&((Tree *)entry)->phases);
  map_free(open);
}

const Listener jfr_phase_listeners[] = {
    {"jdk.GCPhasePause", on_phase, 0},
    {"jdk.GCPhasePauseLevel1", on_phase, 1},
    {"jdk.GCPhasePauseLevel2", on_phase, 2},
    {"jdk.GCPhasePauseLevel3", on_phase, 3},
    {"jdk.GCPhasePauseLevel4", on_phase, 4},
    {"jdk.GCPhasePauseLevel5", on_phase, 5},
    {"jdk.GCPhaseConcurrent", on_phase, CONCURRENT},
    {"jdk.GCPhaseConcurrentLevel1", on_phase, CONCURRENT + 1},
    {"jdk.GCPhaseConcurrentLevel2", on_phase, CONCURRENT + 2},
    {"jdk.GCPhaseConcurrentLevel3", on_phase, CONCURRENT + 3},
    {"jdk.GCPhaseConcurrentLevel4", on_phase, CONCURRENT + 4},
    {"jdk.GCPhaseConcurrentLevel5", on_phase, CONCURRENT + 5},
    {"jdk.GarbageCollection", on_collection, 0},
    {0},
};
