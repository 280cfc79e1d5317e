#include "stages/jvmlog/ledger.h"

Collection *ledger_find(Collections *collections, int64_t number) {
  for (size_t i = 0; i < OPEN_LIMIT; i++)
    if (collections->slots[i].is_open && collections->slots[i].event.number.integer == number)
      return &collections->slots[i];
  return NULL;
}

static Value *finished_entry(Collections *collections, int64_t number) {
  return &collections->finished[(uint64_t)number % FINISHED_LIMIT];
}

bool ledger_is_over(Collections *collections, int64_t number) {
  const Value *finished = finished_entry(collections, number);
  return is_known(*finished) && finished->integer == number && !ledger_find(collections, number);
}

static Collection *oldest(Collections *collections) {
  Collection *found = NULL;
  for (size_t i = 0; i < OPEN_LIMIT; i++)
    if (collections->slots[i].is_open && (!found || collections->slots[i].age < found->age))
      found = &collections->slots[i];
  return found;
}

/* What was allocated across a hole in the log is not known. A nested pause skips one number. */
static void note_number(Collections *collections, int64_t number) {
  Value step = value_minus(value_integer(number), collections->highest);
  if (step.integer > 2)
    collections->allocation = (Allocation){0};
  if (!is_known(step) || step.integer > 0)
    collections->highest = value_integer(number);
}

Collection *ledger_open(Jvm *jvm, int64_t number) {
  Collections *collections = jvm->collections;
  Collection *collection = ledger_find(collections, number);
  if (collection)
    return collection;
  for (size_t i = 0; !collection && i < OPEN_LIMIT; i++)
    if (!collections->slots[i].is_open)
      collection = &collections->slots[i];
  if (!collection) {
    collection = oldest(collections);
    if (!ledger_close(jvm, collection))
      return NULL;
  }
  *collection =
      (Collection){.event = {.number = value_integer(number), .trigger = collections->trigger},
                   .is_open = true,
                   .age = collections->opened++};
  collections->trigger = value_nil();
  note_number(collections, number);
  return collection;
}

/* Only ZGC runs two cycles at once. */
bool ledger_make_cycle(Jvm *jvm, Collection *collection) {
  if (collection->is_cycle)
    return true;
  collection->is_cycle = true;
  collection->event.type = value_string("background");
  collection->event.generation = value_integer(2);
  collection->event.name = value_string("Concurrent Cycle");
  for (size_t i = 0; i < OPEN_LIMIT; i++) {
    Collection *other = &jvm->collections->slots[i];
    int64_t number = other->event.number.integer;
    if (other->is_open && other->is_cycle && number < collection->event.number.integer &&
        !is_known(jvmlog_zgc_reason(jvm, number)) && !ledger_close(jvm, other))
      return false;
  }
  return true;
}

void ledger_widen(Collection *collection, Value start, Value end) {
  Value *earliest = &collection->event.start;
  if (is_known(start) && (!is_known(*earliest) || start.integer < earliest->integer))
    *earliest = start;
  if (is_known(end) && (!is_known(collection->end) || end.integer > collection->end.integer))
    collection->end = end;
}

bool ledger_close(Jvm *jvm, Collection *collection) {
  GcCollection *event = &collection->event;
  collection->is_open = false;
  *finished_entry(jvm->collections, event->number.integer) = event->number;
  event->duration = either(event->duration, value_minus(collection->end, event->start));
  if (collection->is_cycle && (jvmlog_runs(jvm, "G1") || jvmlog_runs(jvm, "CMS")))
    event->old_only = value_boolean(true);
  return jvmlog_emit(jvm, GC_COLLECTION, event);
}

bool ledger_close_all(Jvm *jvm) {
  for (Collection *collection; (collection = oldest(jvm->collections)) != NULL;)
    if (!ledger_close(jvm, collection))
      return false;
  return true;
}
