#include "stages/sched/explain.h"

#include <string.h>

enum { US = 1000, MS = 1000 * US, DEPTH_LIMIT = 1000 };

/* A thread's remembered intervals, and then those that are still open. */
typedef struct Timeline {
  const Track *track;
  Interval open[2];
  size_t count;
} Timeline;

/* A stretch of time that one thread must account for. */
typedef struct Stretch {
  int64_t from;
  int64_t to;
  int64_t until;    /* when the thread woke its waiter: what it did later does not matter */
  bool handed_over; /* the waiter had only passed a wakeup on */
} Stretch;

typedef struct Walk {
  const Machine *machine;
  Explanation *explanation;
  Map places; /* of the parts, plus one */
  uint32_t path[DEPTH_LIMIT + 1];
  size_t depth;
  int32_t first_pid;
  bool failed;
} Walk;

static void follow(Walk *walk, const Thread *thread, Stretch stretch);

static int64_t earlier(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static int64_t length(const Interval *interval) {
  return time_between(interval->start, interval->end);
}

static Timeline timeline_of(const Machine *machine, const Thread *thread) {
  Timeline line = {.track = &thread->track};
  line.count = thread->track.count +
               machine_open_intervals(machine, thread, machine_horizon(machine), line.open);
  return line;
}

static const Interval *at(const Timeline *line, size_t index) {
  size_t kept = line->track->count;
  return index < kept ? &line->track->items[index] : &line->open[index - kept];
}

/* The index of the first interval that ends after `time`. */
static size_t seek(const Timeline *line, int64_t time) {
  size_t index = track_seek(line->track, time);
  while (index < line->count && at(line, index)->end <= time)
    index++;
  return index;
}

/* A chain that returns to one of its threads is told without the detour. */
static void note_chain(const Walk *walk, Part *part) {
  part->via_count = 0;
  for (size_t i = 0; i < walk->depth; i++) {
    size_t last = walk->depth - 1;
    while (walk->path[last] != walk->path[i])
      last--;
    i = last;
    if (part->via_count == VIA_LIMIT) {
      uint32_t *middle = part->via + VIA_LIMIT / 2;
      memmove(middle, middle + 1, (VIA_LIMIT / 2 - 1) * sizeof *middle);
      part->via_count--;
    }
    part->via[part->via_count++] = walk->path[i];
  }
}

/* Books time to the last thread of the path. */
static void book(Walk *walk, Interval interval, int64_t from, int64_t to, uint32_t cause) {
  if (from >= to || walk->failed)
    return;
  Explanation *explanation = walk->explanation;
  uint32_t thread = walk->path[walk->depth - 1];
  uint64_t key = (uint64_t)thread << 32 | (cause ? STATE_EXITED + cause : interval.state);
  if (interval.state == STATE_SLEEPING || interval.state == STATE_IO)
    key ^= hash_mix((uintptr_t)interval.stack + interval.call);
  uint64_t place = map_get(&walk->places, key);
  if (!place) {
    Part fresh = {.thread = thread, .cause = cause, .state = interval.state};
    place = explanation->parts.count + 1;
    walk->failed = !array_push(&explanation->parts, fresh) || !map_put(&walk->places, key, place);
    if (walk->failed)
      return;
  }
  Part *part = &explanation->parts.items[place - 1];
  interval.start = from;
  interval.end = to;
  part->duration += length(&interval);
  if (length(&interval) > length(&part->longest)) {
    part->longest = interval;
    note_chain(walk, part);
  }
}

static const Interval UNKNOWN = {.state = STATE_UNKNOWN, .cpu = NO_ID};

/* These finish what a device or a timer began, so they are as little to blame as an interrupt. */
static bool works_for_interrupts(const Thread *thread) {
  static const char *const PREFIXES[] = {"kworker/", "ksoftirqd/", "ktimers/", "irq/", "napi/"};
  for (size_t i = 0; thread->comm && i < COUNT_OF(PREFIXES); i++)
    if (strncmp(thread->comm, PREFIXES[i], strlen(PREFIXES[i])) == 0)
      return true;
  return false;
}

/* A thread's own events end before it wakes the one that waits for its exit, so a recording of some
 * processes lacks that wakeup. A sleep that ends just after a child did is taken to be for it. */
static uint32_t exited_child(const Machine *machine, const Interval *sleep) {
  enum { TEARDOWN = 10 * MS, MOST_CHILDREN = 1000 };
  uint32_t number = machine->threads.items[sleep->thread]->last_exited;
  if (!number || sleep->state != STATE_SLEEPING || sleep->open)
    return THREAD_NONE;
  const char *call = sleep->call ? machine->calls.items[sleep->call] : "";
  if (strstr(call, "nanosleep") || strcmp(call, "recv") == 0)
    return THREAD_NONE;
  for (size_t i = 0; number && i < MOST_CHILDREN; i++) {
    const Thread *child = machine->threads.items[number];
    if (child->died <= sleep->end) {
      bool is_near =
          child->died > sleep->start && time_between(child->died, sleep->end) <= TEARDOWN;
      return is_near ? number : THREAD_NONE;
    }
    number = child->exited_before;
  }
  return THREAD_NONE;
}

/* The thread that a wait was for, or NULL. An uninterruptible wait is for the kernel or a device,
 * unless a thread of the same process ends it, as the holder of mmap_lock does. */
static const Thread *awaited(const Walk *walk, const Interval *wait) {
  uint32_t number = interval_waker(wait);
  if (number == THREAD_NONE)
    number = exited_child(walk->machine, wait);
  if (number < THREAD_FIRST || number == wait->thread || walk->depth >= DEPTH_LIMIT)
    return NULL;
  const Thread *waker = walk->machine->threads.items[number];
  const Thread *waiter = walk->machine->threads.items[wait->thread];
  if (wait->state == STATE_SLEEPING)
    return works_for_interrupts(waker) ? NULL : waker;
  return wait->state == STATE_IO && waker->pid != NO_ID && waker->pid == waiter->pid ? waker : NULL;
}

/* Whether a sleep that timed out was tried again by the next one. Where the trace tells what both
 * slept in, that decides. Else it takes the pattern of a JVM's monitors and CPython's GIL: the
 * first sleep is short, each is at most ten times the one before, and next to nothing is done
 * between. */
static bool is_retried(const Interval *sleep, const Interval *next, int64_t ran, int64_t before) {
  enum { SHORT_SLEEP = 25 * MS, GROWTH = 10, BRIEF_TURN = 200 * US, CHECKING_TURN = 2 * MS };
  if (sleep->stack && next->stack)
    return sleep->stack == next->stack && ran <= CHECKING_TURN;
  if (sleep->call || next->call)
    return sleep->call == next->call && ran <= CHECKING_TURN;
  return ran <= BRIEF_TURN && (length(sleep) - SHORT_SLEEP) / GROWTH <= before;
}

/* A wait made of timed retries belongs to the thread that ends it. Returns the index of the last
 * sleep of the series that starts at `index`. */
static size_t last_retry(const Walk *walk, const Timeline *line, size_t index, int64_t until) {
  int64_t before = 0;
  int64_t ran = 0;
  for (size_t next = index + 1; next < line->count && at(line, next)->end <= until; next++) {
    const Interval *sleep = at(line, index);
    const Interval *interval = at(line, next);
    if (interval->state == STATE_RUNNING) {
      ran += length(interval);
    } else if (interval->state != STATE_RUNNABLE) {
      if (interval->state != STATE_SLEEPING || awaited(walk, sleep) ||
          !is_retried(sleep, interval, ran, before))
        break;
      before = length(sleep);
      index = next;
      ran = 0;
    }
  }
  return index;
}

static void walk_intervals(Walk *walk, const Timeline *line, Stretch stretch) {
  int64_t reached = stretch.from;
  size_t series_end = 0;
  for (size_t i = seek(line, reached); i < line->count && at(line, i)->start < stretch.to; i++) {
    const Interval *interval = at(line, i);
    int64_t from = later(interval->start, reached);
    int64_t to = earlier(interval->end, stretch.to);
    book(walk, UNKNOWN, reached, from, 0);
    reached = later(reached, to);

    const Interval *wait = interval;
    if (interval->state == STATE_SLEEPING) {
      if (i >= series_end)
        series_end = last_retry(walk, line, i, stretch.until);
      wait = at(line, series_end);
    }
    const Thread *waker = awaited(walk, wait);
    if (waker)
      follow(walk, waker, (Stretch){.from = from, .to = to, .until = wait->end});
    else
      book(walk, *interval, from, to, 0);
  }
  book(walk, UNKNOWN, reached, stretch.to, 0);
}

static int64_t time_at_work(const Timeline *line, int64_t from, int64_t to) {
  int64_t time = 0;
  for (size_t i = seek(line, from); i < line->count && at(line, i)->start < to; i++) {
    const Interval *interval = at(line, i);
    if (interval->state == STATE_RUNNING || interval->state == STATE_IO)
      time += time_between(later(interval->start, from), earlier(interval->end, to));
  }
  return time;
}

/* The waiters for a lock wake each other in turn. One that came later than its own waiter was idle
 * before it came, and that is not what anybody waited for. Returns its sleep on the lock, if the
 * thread looks like such a one. */
static const Interval *fellow_wait(const Walk *walk, const Thread *thread, const Timeline *line,
                                   Stretch stretch) {
  if (walk->depth < 2)
    return NULL;
  const Thread *waiter = walk->machine->threads.items[walk->path[walk->depth - 2]];
  if (waiter->pid != thread->pid && waiter->comm != thread->comm)
    return NULL;
  size_t index = seek(line, stretch.until);
  while (
      index && at(line, index - 1)->end > stretch.from &&
      (at(line, index - 1)->state == STATE_RUNNING || at(line, index - 1)->state == STATE_RUNNABLE))
    index--;
  const Interval *sleep = index ? at(line, index - 1) : NULL;
  if (!sleep || sleep->state != STATE_SLEEPING || sleep->start <= stretch.from ||
      !awaited(walk, sleep))
    return NULL;
  /* A holder may itself wait a moment for something else before it lets go. */
  int64_t least =
      later(MS, earlier(INT64_C(10) * MS, time_between(stretch.from, stretch.until) / 20));
  if (!stretch.handed_over && length(sleep) < least)
    return NULL;
  int64_t before = time_between(stretch.from, sleep->start);
  return time_at_work(line, stretch.from, sleep->start) < before / 2 ? sleep : NULL;
}

static void walk_unstopped(Walk *walk, const Thread *thread, const Timeline *line,
                           Stretch stretch) {
  if (stretch.from >= stretch.to)
    return;
  Stretch first = stretch;
  const Interval *sleep = fellow_wait(walk, thread, line, stretch);
  const Thread *other = sleep ? awaited(walk, sleep) : NULL;
  if (other) {
    first.until = sleep->end;
    first.handed_over = true;
  } else if (thread->creator >= THREAD_FIRST && thread->born > stretch.from &&
             walk->depth < DEPTH_LIMIT) {
    other = walk->machine->threads.items[thread->creator];
    first.until = thread->born;
  }
  if (other) {
    first.to = earlier(first.until, stretch.to);
    follow(walk, other, first);
    stretch.from = first.to;
  }
  if (stretch.from < stretch.to)
    walk_intervals(walk, line, stretch);
}

/* A signal that stops the process in the middle of a pause is what makes that pause long. */
static void book_stop(Walk *walk, const Timeline *line, int64_t from, int64_t to, uint32_t cause) {
  for (size_t i = seek(line, from); i < line->count && at(line, i)->start < to; i++) {
    const Interval *interval = at(line, i);
    if (interval->state != STATE_STOPPED)
      continue;
    int64_t start = later(from, interval->start);
    book(walk, UNKNOWN, from, start, cause);
    from = earlier(interval->end, to);
    book(walk, *interval, start, from, 0);
  }
  book(walk, UNKNOWN, from, to, cause);
}

static bool holds(const Walk *walk, const Stop *stop, const Thread *thread) {
  if (stop->tid != NO_ID)
    return stop->tid == thread->local_tid;
  return thread->local_pid == (stop->pid == NO_ID ? walk->first_pid : stop->pid);
}

static void follow(Walk *walk, const Thread *thread, Stretch stretch) {
  const Explanation *explanation = walk->explanation;
  Timeline line = timeline_of(walk->machine, thread);
  walk->path[walk->depth++] = thread->number;
  for (size_t i = 0; i < explanation->stop_count && explanation->stops[i].start < stretch.to; i++) {
    const Stop *stop = &explanation->stops[i];
    if (stop->end <= stretch.from || !holds(walk, stop, thread))
      continue;
    Stretch before = stretch;
    before.to = later(stop->start, stretch.from);
    walk_unstopped(walk, thread, &line, before);
    stretch.from = earlier(stop->end, stretch.to);
    book_stop(walk, &line, before.to, stretch.from, stop->cause);
  }
  walk_unstopped(walk, thread, &line, stretch);
  walk->depth--;
}

static int longest_first(const void *left, const void *right) {
  const Part *a = left;
  const Part *b = right;
  if (a->duration != b->duration)
    return a->duration < b->duration ? 1 : -1;
  return (a->longest.start > b->longest.start) - (a->longest.start < b->longest.start);
}

bool explain_span(const Machine *machine, const Thread *thread, int64_t from, int64_t to,
                  Explanation *explanation) {
  Walk walk = {.machine = machine, .explanation = explanation};
  if (thread) {
    walk.first_pid = thread->local_pid;
    follow(&walk, thread, (Stretch){.from = from, .to = to, .until = to});
  } else {
    walk.path[walk.depth++] = THREAD_NONE;
    book(&walk, UNKNOWN, from, to, 0);
  }
  map_free(&walk.places);
  if (explanation->parts.count)
    qsort(explanation->parts.items, explanation->parts.count, sizeof(Part), longest_first);
  return !walk.failed;
}
