#include "stages/jvm/heap.h"

static Value record_of(const Member *members, size_t count) {
  return (Value){.kind = VALUE_RECORD, .size = (uint32_t)count, .members = members};
}

static Value describe(const Space *space, Member figures[3]) {
  const Member all[] = {{"before", space->before}, {"after", space->after}, {"size", space->size}};
  size_t count = 0;
  for (size_t i = 0; i < COUNT_OF(all); i++)
    if (is_known(all[i].value))
      figures[count++] = all[i];
  return record_of(figures, count);
}

Value spaces_describe(const Space spaces[SPACE_COUNT], SpacesRecord *record) {
  static const char *const names[SPACE_COUNT] = {"gen0", "gen2", "humongous"};
  size_t count = 0;
  for (SpaceKind kind = 0; kind < SPACE_COUNT; kind++)
    if (spaces[kind].is_listed)
      record->spaces[count++] =
          (Member){names[kind], describe(&spaces[kind], record->figures[kind])};
  return count ? record_of(record->spaces, count) : value_nil();
}

/* The heap grows by less where a concurrent cycle frees memory meanwhile, and the young generation
 * misses large objects, so the greater growth is the nearer. */
Value allocation_at(Allocation *allocation, const GcCollection *collection, const Space *young) {
  Value growth = value_minus(collection->heap_before, allocation->heap);
  Value of_young = value_minus(young->before, allocation->young);
  *allocation = (Allocation){.heap = collection->heap_after, .young = young->after};
  if (is_known(growth) && growth.integer < of_young.integer)
    growth.integer = of_young.integer;
  return growth.integer < 0 ? value_integer(0) : growth;
}
