#include "sched/states.h"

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
