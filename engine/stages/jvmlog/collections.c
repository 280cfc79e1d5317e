/* gc.collection: one for each collection that the log shows to have begun. Most are a single pause.
 * A concurrent cycle gathers its pauses and phases until its last line, or until the next begins.
 */
#include "stages/jvmlog/ledger.h"

/* NULL with the error set. */
static Collections *collections_of(Jvm *jvm) {
  Recording *recording = jvm->process.recording;
  if (!jvm->collections)
    jvm->collections = arena_alloc(&recording->arena, 1, sizeof *jvm->collections);
  if (!jvm->collections)
    error_no_memory(&recording->error);
  return jvm->collections;
}

/* NULL with the error set. */
static Collection *join_cycle(Jvm *jvm, int64_t number, const Meaning *meaning) {
  Collection *cycle = ledger_open(jvm, number);
  if (!cycle || !ledger_make_cycle(jvm, cycle))
    return NULL;
  if (meaning->is_young)
    cycle->event.generation = value_integer(0);
  return cycle;
}

/* Opens the collection that a line mentions, unless the line is a late one. */
static bool on_mention(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  Value id = raw_number(raw, IN_ID);
  if (!collections_of(jvm))
    return false;
  return !is_known(id) || ledger_is_over(jvm->collections, id.integer) ||
         ledger_open(jvm, id.integer);
}

static bool add_phase(const Raw *raw, Collection *cycle, const Meaning *meaning) {
  Value start = raw_number(raw, IN_START);
  ledger_widen(cycle, start, value_of_time(raw->event->time));
  cycle->event.heap_after = either(raw_number(raw, IN_AFTER), cycle->event.heap_after);
  if (meaning->is_whole_cycle) {
    cycle->event.name = meaning->whole.text;
    cycle->event.start = start;
    cycle->event.duration = raw_number(raw, IN_DURATION);
  }
  return !meaning->is_last || ledger_close((Jvm *)raw->process, cycle);
}

static bool on_begin_or_concurrent(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  bool is_end = raw->detail;
  const Meaning *meaning = jvmlog_meaning(raw);
  if (!meaning || !collections_of(jvm))
    return false;
  if (!is_end && !meaning->is_concurrent)
    return on_mention(raw);
  Value id = raw_number(raw, IN_ID);
  int64_t number = is_known(id) ? id.integer : numbers_of_phase(&jvm->numbers, meaning);
  if (ledger_is_over(jvm->collections, number))
    return true;
  Collection *cycle = join_cycle(jvm, number, meaning);
  if (!cycle)
    return false;
  if (is_end)
    return add_phase(raw, cycle, meaning);
  ledger_widen(cycle, value_of_time(raw->event->time), value_nil());
  return true;
}

static bool on_zgc_collection(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  bool is_end = raw->detail;
  const Meaning *meaning = jvmlog_meaning(raw);
  if (!meaning || !collections_of(jvm))
    return false;
  Collection *cycle = join_cycle(jvm, raw_number(raw, IN_ID).integer, meaning);
  if (!cycle)
    return false;
  GcCollection *event = &cycle->event;
  event->name = meaning->name->text;
  event->reason = meaning->reason;
  event->trigger = meaning->trigger;
  event->generation = value_integer(meaning_starts(meaning, "Minor") ? 0 : 2);
  Value time = value_of_time(raw->event->time);
  if (!is_end) {
    ledger_widen(cycle, time, value_nil());
    return true;
  }
  ledger_widen(cycle, value_nil(), time);
  event->start = either(raw_number(raw, IN_START), event->start);
  event->duration = raw_number(raw, IN_DURATION);
  event->heap_before = raw_number(raw, IN_BEFORE);
  event->heap_after = raw_number(raw, IN_AFTER);
  return ledger_close(jvm, cycle);
}

static bool is_same_id(Value one, Value other) {
  return one.kind == other.kind && one.integer == other.integer;
}

static Details *details_for(Collections *collections, Value id) {
  if (!is_same_id(collections->details.id, id))
    collections->details = (Details){.id = id};
  return &collections->details;
}

static bool on_space(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  const Meaning *meaning = jvmlog_meaning(raw);
  if (!meaning || !collections_of(jvm))
    return false;
  Value id = raw_number(raw, IN_ID);
  Value before = raw_number(raw, IN_BEFORE), after = raw_number(raw, IN_AFTER);
  if (meaning->space == SPACE_COUNT) {
    if (meaning_is(meaning, "Metaspace") || strstr(meaning->whole.text.text, "Perm"))
      details_for(jvm->collections, id)->metaspace = after;
  } else if (is_known(before) && is_known(after)) {
    Space *space = &details_for(jvm->collections, id)->spaces[meaning->space];
    if (!space->is_listed)
      *space = (Space){.is_listed = true, .size = raw_number(raw, IN_SIZE)};
    space->before = value_plus(space->before, before);
    space->after = value_plus(space->after, after);
  }
  return true;
}

/* ZGC's table has the heap in use as the cycle began and ended, and then what was allocated during
 * it. What the old generation freed between two tables makes the heap seem to shrink. */
static void add_zgc_row(Allocation *allocation, GcCollection *cycle, const Meaning *row,
                        Value before, Value after) {
  if (meaning_is(row, "Capacity")) {
    cycle->heap_size = after;
  } else if (meaning_is(row, "Used")) {
    Value growth = value_minus(before, allocation->heap);
    cycle->allocated = growth.integer < 0 ? value_integer(0) : growth;
    allocation->heap = after;
  } else if (meaning_is(row, "Allocated") && is_known(cycle->allocated)) {
    cycle->allocated = value_plus(cycle->allocated, after);
  }
}

static bool on_usage(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  const Meaning *meaning = jvmlog_meaning(raw);
  Collections *collections = collections_of(jvm);
  if (!meaning || !collections)
    return false;
  Value id = raw_number(raw, IN_ID), after = raw_number(raw, IN_AFTER);
  Collection *open = is_known(id) ? ledger_find(collections, id.integer) : NULL;
  if (meaning_is(meaning, "Metaspace"))
    *(open ? &open->event.metaspace : &details_for(collections, id)->metaspace) = after;
  else if (open)
    add_zgc_row(&collections->allocation, &open->event, meaning, raw_number(raw, IN_BEFORE), after);
  return true;
}

/* A trigger's line holds figures, so it is not kept as a name. */
static Value trigger_in(Value note) {
  char text[128];
  size_t size = note.size < sizeof text ? note.size : sizeof text - 1;
  *(char *)mempcpy(text, note.text, size) = '\0';
  return starts_with(text, "Trigger") ? jvm_trigger(text) : value_nil();
}

static bool on_note(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  Value note = raw_value(raw, IN_NAME), id = raw_number(raw, IN_ID);
  if (!on_mention(raw))
    return false;
  Collections *collections = jvm->collections;
  if (note.kind != VALUE_TEXT || memmem(note.text, note.size, "Failed to allocate", 18))
    return true;
  Value trigger = trigger_in(note);
  Collection *open = is_known(id) ? ledger_find(collections, id.integer) : NULL;
  if (is_known(trigger))
    collections->trigger = trigger;
  else if (open)
    open->event.evacuation_failed = value_boolean(true);
  else
    details_for(collections, id)->failed_evacuation = true;
  return true;
}

/* How much a young collection made the old generation grow. */
static Value promoted_by(const GcCollection *event, const Space spaces[SPACE_COUNT]) {
  if (spaces[OLD].is_listed)
    return unless_negative(value_minus(spaces[OLD].after, spaces[OLD].before));
  return unless_negative(value_minus(value_minus(spaces[YOUNG].before, spaces[YOUNG].after),
                                     value_minus(event->heap_before, event->heap_after)));
}

static void count_pause(const Jvm *jvm, Collection *collection, const Pause *pause) {
  GcCollection *event = &collection->event;
  event->pause = value_plus(event->pause, pause->duration);
  event->final_pause = pause->duration;
  if (pause->duration.integer >= event->longest_pause.integer)
    event->longest_pause = pause->duration;
  event->heap_before = either(event->heap_before, pause->before);
  event->heap_after = either(pause->after, event->heap_after);
  event->heap_size = either(pause->size, event->heap_size);
  ledger_widen(collection, pause->start, value_of_time(jvm->process.event->time));
}

static bool add_to_cycle(Jvm *jvm, const Pause *pause) {
  Collection *cycle = join_cycle(jvm, pause->number, pause->meaning);
  if (!cycle)
    return false;
  count_pause(jvm, cycle, pause);
  Allocation *allocation = &jvm->collections->allocation;
  Value freed = value_minus(pause->before, pause->after);
  if (freed.integer > 0)
    allocation->heap = value_minus(allocation->heap, freed);
  /* Up to JDK 8, a concurrent cleanup follows only if this pause freed something. */
  bool is_last = meaning_is(pause->meaning, "GC cleanup") && freed.integer == 0;
  return !is_last || ledger_close(jvm, cycle);
}

static void describe(GcCollection *event, const Pause *pause, const Details *details) {
  const Meaning *meaning = pause->meaning;
  event->name = meaning->name->text;
  event->reason = meaning->reason;
  event->trigger = either(meaning->trigger, event->trigger);
  event->type = value_string("blocking");
  event->start = pause->start;
  event->duration = pause->duration;
  event->generation = value_integer(meaning->generation);
  event->metaspace = either(details->metaspace, event->metaspace);
  event->evacuation_failed = value_boolean(
      event->evacuation_failed.integer || meaning->failed_evacuation || details->failed_evacuation);
  if (is_known(pause->user) && is_known(pause->system))
    event->cpu_time = value_plus(pause->user, pause->system);
  /* Up to JDK 8, a "GC" that lists the old generation has collected it. */
  if (details->spaces[OLD].is_listed && meaning_starts(meaning, "GC"))
    event->generation = value_integer(2);
  else if (meaning->generation == 0 && !meaning->is_mixed)
    event->promoted = promoted_by(event, details->spaces);
}

static bool add_blocking(Jvm *jvm, const Pause *pause, const Details *details) {
  Collection *collection = ledger_open(jvm, pause->number);
  if (!collection)
    return false;
  GcCollection *event = &collection->event;
  SpacesRecord spaces;
  count_pause(jvm, collection, pause);
  collection->is_cycle = false;
  describe(event, pause, details);
  event->spaces = spaces_describe(details->spaces, &spaces);
  /* The pause around a nested one has the sizes from before and after both. Shenandoah does not say
   * what is allocated during its cycles, and G1 gives its young generation only in whole regions.
   */
  if (!pause->is_nested && !jvmlog_runs(jvm, "Shenandoah"))
    event->allocated =
        allocation_at(&jvm->collections->allocation, event,
                      jvmlog_runs(jvm, "G1") ? &(Space){0} : &details->spaces[YOUNG]);
  return ledger_close(jvm, collection);
}

bool collections_add_pause(Jvm *jvm, const Pause *pause) {
  Collections *collections = collections_of(jvm);
  if (!collections)
    return false;
  bool added = pause->is_collection ? add_blocking(jvm, pause, details_for(collections, pause->id))
                                    : add_to_cycle(jvm, pause);
  collections->details = (Details){0};
  return added;
}

bool collections_end_run(Jvm *jvm) {
  if (!jvm->collections)
    return true;
  if (!ledger_close_all(jvm))
    return false;
  memset(jvm->collections, 0, sizeof *jvm->collections);
  return true;
}

const Listener collections_listeners[] = {
    {"jvmlog.begin", on_begin_or_concurrent, false},
    {"jvmlog.concurrent", on_begin_or_concurrent, true},
    {"jvmlog.cpu", on_mention, 0},
    {"jvmlog.trigger", on_zgc_collection, false},
    {"jvmlog.cycle", on_zgc_collection, true},
    {"jvmlog.space", on_space, 0},
    {"jvmlog.usage", on_usage, 0},
    {"jvmlog.note", on_note, 0},
    {0},
};
