/* gc.collection, from jdk.GarbageCollection and the events that share its gcId. */
#include "stages/jfr/jvm.h"

/* Heap summaries and CPU times may be written just after their collection has ended. */
#define LINGER NS_PER_SECOND
/* They surely have been when so many later ones have ended too. */
enum { LINGERING_LIMIT = 16 };

typedef enum Style { BLOCKING, MARKING, RELOCATING } Style;

typedef struct Collector {
  const char *name;
  int generation;
  Style style;
  const char *family; /* NULL if several have it */
} Collector;

static const Collector COLLECTORS[] = {
    {"DefNew", 0, BLOCKING, "Serial"},
    {"ParNew", 0, BLOCKING, "CMS"},
    {"ParallelScavenge", 0, BLOCKING, "Parallel"},
    {"G1New", 0, BLOCKING, "G1"},
    {"SerialOld", 2, BLOCKING, NULL},
    {"PSMarkSweep", 2, BLOCKING, "Parallel"},
    {"ParallelOld", 2, BLOCKING, "Parallel"},
    {"G1Full", 2, BLOCKING, "G1"},
    {"G1Old", 2, MARKING, "G1"},
    {"ConcurrentMarkSweep", 2, MARKING, "CMS"},
    {"Shenandoah", 2, RELOCATING, "Shenandoah"},
    {"Z", 2, RELOCATING, "ZGC"},
    {"ZGC Major", 2, RELOCATING, "ZGC"},
    {"ZGC Minor", 0, RELOCATING, "ZGC"},
};

const Collector *jfr_find_collector(const char *name) {
  for (size_t i = 0; i < COUNT_OF(COLLECTORS); i++)
    if (strcmp(COLLECTORS[i].name, name) == 0)
      return &COLLECTORS[i];
  return NULL;
}

typedef struct Collection {
  Entry entry;
  GcCollection event;
  Space spaces[SPACE_COUNT];
  const Collector *collector;
  bool is_blocking;
  bool has_ended;
  int64_t end;
  int32_t tid;
  const char *comm;
} Collection;

/* NULL with the error set. */
static Collection *collection_of(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  Value number = either(raw_number(raw, IN_ID), value_integer(-1));
  bool is_new;
  Collection *collection = (Collection *)entries_get(jvm, &jvm->collections, number.integer,
                                                     sizeof *collection, &is_new);
  if (!collection || !is_new)
    return collection;
  *collection = (Collection){.entry = collection->entry, .event = {.number = number}};
  Collection *stale =
      map_get_pointer(&jvm->collections.open, (uint64_t)number.integer - MOST_AT_ONCE);
  if (stale && !stale->has_ended)
    entries_remove(&jvm->collections, &stale->entry);
  return collection;
}

static bool text_is(Value text, const char *word) {
  return text.kind == VALUE_TEXT && text.size == strlen(word) &&
         memcmp(text.text, word, text.size) == 0;
}

typedef enum Moment { BEFORE, AFTER, NEITHER } Moment;

static Moment moment_of(const Raw *raw) {
  Value when = raw_value(raw, IN_WHEN);
  return text_is(when, "Before GC") ? BEFORE : text_is(when, "After GC") ? AFTER : NEITHER;
}

static Value member(Value record, const char *name) {
  for (size_t i = 0; record.kind == VALUE_RECORD && i < record.size; i++)
    if (record.members[i].value.kind == VALUE_INTEGER && strcmp(record.members[i].name, name) == 0)
      return record.members[i].value;
  return value_nil();
}

static void set_space(Space *space, Moment moment, Value used, Value size) {
  space->is_listed = true;
  *(moment == BEFORE ? &space->before : &space->after) = used;
  space->size = size;
}

static void read_heap(const Raw *raw, Moment moment, Collection *collection) {
  GcCollection *event = &collection->event;
  *(moment == BEFORE ? &event->heap_before : &event->heap_after) = raw_number(raw, IN_HEAP_USED);
  if (moment == AFTER)
    event->heap_size = member(raw_value(raw, IN_HEAP_SPACE), "committedSize");
}

static void read_g1_spaces(const Raw *raw, Moment moment, Collection *collection) {
  Value eden = raw_number(raw, IN_EDEN_USED), survivors = raw_number(raw, IN_SURVIVOR_USED);
  if (!is_known(eden) || !is_known(survivors))
    return;
  set_space(&collection->spaces[YOUNG], moment, value_plus(eden, survivors),
            value_plus(raw_number(raw, IN_EDEN_TOTAL), survivors));
  set_space(&collection->spaces[OLD], moment, raw_number(raw, IN_OLD_USED), value_nil());
}

static void read_parallel_spaces(const Raw *raw, Moment moment, Collection *collection) {
  Value eden = raw_value(raw, IN_EDEN_SPACE), from = raw_value(raw, IN_FROM_SPACE);
  Value old = raw_value(raw, IN_OLD_SPACE);
  if (!is_known(eden) || !is_known(from) || !is_known(old))
    return;
  set_space(&collection->spaces[YOUNG], moment,
            value_plus(member(eden, "used"), member(from, "used")),
            value_plus(member(eden, "size"), member(from, "size")));
  set_space(&collection->spaces[OLD], moment, member(old, "used"), member(old, "size"));
}

static void read_metaspace(const Raw *raw, Moment moment, Collection *collection) {
  if (moment == AFTER)
    collection->event.metaspace = member(raw_value(raw, IN_METASPACE), "used");
}

enum { HEAP, G1_SPACES, PARALLEL_SPACES, METASPACE };

static bool on_summary(const Raw *raw) {
  static void (*const readers[])(const Raw *, Moment, Collection *) = {
      read_heap, read_g1_spaces, read_parallel_spaces, read_metaspace};
  Moment moment = moment_of(raw);
  if (moment == NEITHER)
    return true;
  Collection *collection = collection_of(raw);
  if (collection)
    readers[raw->detail](raw, moment, collection);
  return collection != NULL;
}

/* Shenandoah has one name for all its collections; only their pauses tell them apart. */
static bool on_pause(const Raw *raw) {
  const Meaning *meaning = jfr_meaning(raw, IN_NAME);
  Collection *collection = meaning ? collection_of(raw) : NULL;
  if (!collection)
    return false;
  const char *name = meaning->name.text.text;
  if (strstr(name, "(Young)"))
    collection->event.generation = value_integer(0);
  collection->is_blocking |=
      starts_with(name, "Pause Full") || starts_with(name, "Pause Degenerated");
  return true;
}

static bool on_cpu_time(const Raw *raw) {
  Collection *collection = collection_of(raw);
  if (!collection)
    return false;
  Value used = value_plus(raw_number(raw, IN_USER), raw_number(raw, IN_SYSTEM));
  collection->event.cpu_time =
      value_plus(collection->event.cpu_time, either(used, value_integer(0)));
  return true;
}

static bool on_failure(const Raw *raw) {
  Collection *collection = collection_of(raw);
  if (collection)
    collection->event.evacuation_failed = value_boolean(true);
  return collection != NULL;
}

static Value rest_of_heap(Value heap, Value young) {
  Value rest = value_minus(heap, young);
  return rest.integer < 0 ? value_integer(0) : rest;
}

static void derive_old_space(Collection *collection) {
  GcCollection *event = &collection->event;
  Space *young = &collection->spaces[YOUNG], *old = &collection->spaces[OLD];
  old->before = either(old->before, rest_of_heap(event->heap_before, young->before));
  old->after = either(old->after, rest_of_heap(event->heap_after, young->after));
  /* Where the old space shrank, a mixed collection or freed humongous objects hide what arrived. */
  if (is_known(event->generation) && event->generation.integer == 0)
    event->promoted = unless_negative(value_minus(old->after, old->before));
}

/* A cycle under way leaves a gap of one in the numbers; a wider gap is a loss. */
static void derive_allocation(Jvm *jvm, Collection *collection) {
  GcCollection *event = &collection->event;
  if (!collection->collector || collection->collector->style != BLOCKING)
    return;
  if (value_minus(event->number, jvm->last_number).integer > 2)
    jvm->allocation = (Allocation){0};
  jvm->last_number = event->number;
  event->allocated = allocation_at(&jvm->allocation, event, &collection->spaces[YOUNG]);
}

static bool emit(Jvm *jvm, Collection *collection) {
  GcCollection *event = &collection->event;
  SpacesRecord spaces;
  if (collection->spaces[YOUNG].is_listed)
    derive_old_space(collection);
  derive_allocation(jvm, collection);
  event->spaces = spaces_describe(collection->spaces, &spaces);
  bool tells_failures = jvm_declares(&jvm->process, jfr_sign(jvm, HAS_EVACUATION_FAILURES)) ||
                        jvm_declares(&jvm->process, jfr_sign(jvm, HAS_PROMOTION_FAILURES));
  if (collection->is_blocking && tells_failures)
    event->evacuation_failed = either(event->evacuation_failed, value_boolean(false));
  Origin origin = jvm_origin(&jvm->process);
  origin.tid = collection->tid;
  origin.comm = collection->comm;
  return jvm_emit(&stage_of(jvm)->outputs, GC_COLLECTION, &origin, event);
}

static bool emit_ended_before(Jvm *jvm, int64_t time) {
  for (Collection *first; (first = (Collection *)jvm->first_ended) &&
                          (first->end < time || jvm->ended_count >= LINGERING_LIMIT);) {
    jvm->ended_count--;
    jvm->first_ended = first->entry.next;
    entries_remove(&jvm->collections, &first->entry);
    if (!emit(jvm, first))
      return false;
  }
  return true;
}

static void apply_collector(Collection *collection, const Collector *collector) {
  GcCollection *event = &collection->event;
  collection->collector = collector;
  if (collector) {
    collection->is_blocking |= collector->style == BLOCKING;
    event->generation = either(event->generation, value_integer(collector->generation));
    event->compacting = value_boolean(collector->style != MARKING);
    if (collector->style == MARKING)
      event->old_only = value_boolean(true);
  }
  if (collector || collection->is_blocking)
    event->type = value_string(collection->is_blocking ? "blocking" : "background");
}

static bool describe(const Raw *raw, Collection *collection) {
  Names *names = &stage_of((Jvm *)raw->process)->names;
  GcCollection *event = &collection->event;
  event->start = raw_number(raw, IN_START);
  event->duration = raw_number(raw, IN_DURATION);
  Value name_text = raw_value(raw, IN_NAME), cause_text = raw_value(raw, IN_CAUSE);
  const Meaning *name = names_get(names, name_text), *cause = names_get(names, cause_text);
  if (!name || !cause)
    return false;
  if (is_known(name_text))
    event->name = name->name.text;
  if (is_known(cause_text)) {
    event->reason = cause->name.text;
    event->trigger = cause->trigger;
  }
  event->pause = raw_number(raw, IN_SUM);
  event->longest_pause = raw_number(raw, IN_LONGEST);
  apply_collector(collection, name->collector);
  collection->tid = raw->event->tid;
  collection->comm = raw->event->comm;
  collection->end = raw->event->time < INT64_MAX ? raw->event->time : INT64_MAX - 1;
  return true;
}

static bool note_collector(Jvm *jvm, const Collector *collector) {
  if (jvm->collector || !collector || !collector->family)
    return true;
  jvm->collector = collector->family;
  Origin origin = jvm_origin(&jvm->process);
  return jvm_emit(&stage_of(jvm)->outputs, GC_CONFIG, &origin,
                  &(GcConfig){value_string(collector->family)});
}

static bool on_collection(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  if (!emit_ended_before(jvm, time_add(raw->event->time, -LINGER)))
    return false;
  Collection *collection = collection_of(raw);
  /* Two JVMs whose pids the file does not give use the same numbers. */
  if (collection && collection->has_ended)
    collection = jfr_finish_collections(jvm) ? collection_of(raw) : NULL;
  if (!collection || !describe(raw, collection))
    return false;
  collection->has_ended = true;
  jvm->ended_count++;
  *(jvm->first_ended ? &jvm->last_ended->next : &jvm->first_ended) = &collection->entry;
  jvm->last_ended = &collection->entry;
  return note_collector(jvm, collection->collector);
}

bool jfr_finish_collections(Jvm *jvm) {
  return emit_ended_before(jvm, INT64_MAX);
}

const Listener jfr_heap_listeners[] = {
    {"jdk.GCHeapSummary", on_summary, HEAP},
    {"jdk.G1HeapSummary", on_summary, G1_SPACES},
    {"jdk.PSHeapSummary", on_summary, PARALLEL_SPACES},
    {"jdk.MetaspaceSummary", on_summary, METASPACE},
    {0},
};

const Listener jfr_collection_listeners[] = {
    {"jdk.GCPhasePause", on_pause, 0},           {"jdk.GCCPUTime", on_cpu_time, 0},
    {"jdk.EvacuationFailed", on_failure, 0},     {"jdk.PromotionFailed", on_failure, 0},
    {"jdk.GarbageCollection", on_collection, 0}, {0},
};
