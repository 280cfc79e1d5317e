#include "stages/sched/states.h"

typedef struct Walk {
  StateQuery *query;
  Interval gap; /* its start is how far the walk has come */
} Walk;

static void fill_gap(Walk *walk, int64_t until) {
  if (walk->gap.start >= until)
    return;
  walk->gap.end = until;
  walk->query->visit(walk->query, &walk->gap);
}

static void step(Walk *walk, Interval interval) {
  if (interval.start < walk->gap.start)
    interval.start = walk->gap.start;
  if (interval.end > walk->query->to)
    interval.end = walk->query->to;
  if (interval.start >= interval.end || interval.state == STATE_UNKNOWN)
    return;
  fill_gap(walk, interval.start);
  walk->query->visit(walk->query, &interval);
  walk->gap.start = interval.end;
}

static void walk_track(Walk *walk, const Track *track) {
  for (size_t i = track_seek(track, walk->query->from);
       i < track->count && track->items[i].start < walk->query->to; i++)
    step(walk, track->items[i]);
}

void states_of_thread(const Machine *machine, const Thread *thread, StateQuery *query) {
  Walk walk = {query, {.start = query->from, .cpu = NO_ID}};
  if (thread) {
    walk.gap.thread = thread->number;
    walk_track(&walk, &thread->track);
    Interval open[2];
    size_t count = machine_open_intervals(machine, thread, machine_horizon(machine), open);
    for (size_t i = 0; i < count; i++)
      step(&walk, open[i]);
  }
  fill_gap(&walk, query->to);
}

void states_of_cpu(const Machine *machine, int64_t cpu, StateQuery *query) {
  Walk walk = {query, {.start = query->from, .cpu = NO_ID}};
  if (machine && cpu >= 0 && (size_t)cpu < machine->cpus.count) {
    const Cpu *known = machine->cpus.items[cpu];
    walk.gap.cpu = known->id;
    walk_track(&walk, &known->track);
    Interval open;
    if (machine_open_turn(machine, known, machine_horizon(machine), &open))
      step(&walk, open);
  }
  fill_gap(&walk, query->to);
}

typedef struct Holding {
  StateQuery query;
  Map times; /* by thread number */
  bool failed;
} Holding;

static void hold(StateQuery *query, const Interval *turn) {
  Holding *holding = (Holding *)query;
  uint64_t time = (uint64_t)turn->end - (uint64_t)turn->start;
  MapSlot *slot = holding->times.count ? map_slot(&holding->times, turn->thread) : NULL;
  if (slot && slot->value)
    slot->value += time;
  else
    holding->failed |= !map_put(&holding->times, turn->thread, time);
}

static bool outranks(MapSlot a, MapSlot b) {
  return a.value > b.value || (a.value == b.value && a.key < b.key);
}

/* Keeps the first `top` sorted; returns the time of the one that drops out. */
static uint64_t rank(MapSlot *ranking, size_t *count, size_t top, MapSlot entry) {
  size_t place = (*count)++;
  for (; place && outranks(entry, ranking[place - 1]); place--)
    ranking[place] = ranking[place - 1];
  ranking[place] = entry;
  return *count > top ? ranking[--*count].value : 0;
}

static Interval holder(int64_t from, uint64_t time, uint64_t thread, ThreadState state) {
  return (Interval){.start = from,
                    .end = (int64_t)((uint64_t)from + time),
                    .thread = (uint32_t)thread,
                    .cpu = NO_ID,
                    .state = (uint8_t)state};
}

bool holders_of_cpu(const Machine *machine, int64_t cpu, int64_t from, int64_t to, size_t top,
                    Interval *holders, size_t *count) {
  Holding holding = {.query = {from, to, hold}};
  states_of_cpu(machine, cpu, &holding.query);
  MapSlot ranking[HOLDER_LIMIT + 1];
  uint64_t rest = 0;
  *count = 0;
  for (size_t i = 0; i < holding.times.capacity; i++)
    if (holding.times.slots[i].value && holding.times.slots[i].key >= THREAD_FIRST)
      rest += rank(ranking, count, top, holding.times.slots[i]);
  for (size_t i = 0; i < *count; i++)
    holders[i] = holder(from, ranking[i].value, ranking[i].key, STATE_RUNNING);
  const Interval others[] = {
      holder(from, rest, THREAD_NONE, STATE_RUNNING),
      holder(from, map_get(&holding.times, THREAD_KERNEL), THREAD_KERNEL, STATE_IDLE),
      holder(from, map_get(&holding.times, THREAD_NONE), THREAD_NONE, STATE_UNKNOWN)};
  for (size_t i = 0; i < COUNT_OF(others); i++)
    if (others[i].end > from)
      holders[(*count)++] = others[i];
  map_free(&holding.times);
  return !holding.failed;
}
