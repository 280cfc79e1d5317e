#include "stages/jvmlog/jvm.h"

static void begin_cycle(Numbers *numbers) {
  numbers->cycle = value_integer(numbers->count++);
  numbers->cycle_has_paused = false;
}

int64_t numbers_of_phase(Numbers *numbers, const Meaning *phase) {
  if (!is_known(numbers->cycle) || (phase->is_early && numbers->cycle_has_paused))
    begin_cycle(numbers);
  return numbers->cycle.integer;
}

int64_t numbers_of_pause(Numbers *numbers, const Pause *pause) {
  const Meaning *meaning = pause->meaning;
  if (pause->is_collection) {
    int64_t number = numbers->count++;
    if (meaning->starts_cycle)
      begin_cycle(numbers);
    numbers->awaits_remark &= meaning->generation == 0;
    return number;
  }
  bool is_initial_mark = meaning->may_be_mark && !numbers->awaits_remark;
  if (meaning->starts_cycle || is_initial_mark)
    begin_cycle(numbers);
  numbers->awaits_remark = is_initial_mark;
  int64_t number = numbers_of_phase(numbers, meaning);
  numbers->cycle_has_paused = true;
  return number;
}
