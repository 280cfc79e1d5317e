#include "sources/jvmlog/unified/stamps.h"

void stamps_open(Stamps *stamps, JvmLog *log, Text head, bool is_banner) {
  *stamps = (Stamps){.log = log,
                     .layout = layout_learn(head, is_banner),
                     .either_id = EITHER_ID,
                     .other_clock = NO_CLOCK};
  const Layout *layout = &stamps->layout;
  int64_t unix = layout_unix_time(layout);
  log->source->clock = (SourceClock){
      .to_monotonic = layout->clock == TIME_NANOS ? 0 : NO_TIME,
      .to_unix = unix == NO_TIME ? NO_TIME : time_between(layout->values[layout->clock], unix),
      .unix_error = 2 * MS,
      .advice = "add the decorators to -Xlog, as in "
                "-Xlog:gc*:file=gc.log:uptime,timenanos,pid,tid,level,tags"};
}

static bool is_same_time(int64_t one, int64_t other) {
  return one == NO_TIME || other == NO_TIME || (one - other <= MS && other - one <= MS);
}

/* The JVM writes a message to all its outputs in turn, so a copy comes next, unless another thread
 * gets in between. */
static bool is_copy(Stamps *stamps, Text message, int64_t time, Uniqueness uniqueness) {
  if (uniqueness == MAY_REPEAT && !stamps->has_copies)
    return false;
  uint64_t hash = hash_bytes(message.at, text_left(&message));
  for (unsigned age = 0; age < (stamps->has_copies ? RECENT_MESSAGES : 1); age++) {
    unsigned index = (stamps->newest - age) % RECENT_MESSAGES;
    if (stamps->recent[index].hash != hash || !is_same_time(stamps->recent[index].time, time))
      continue;
    if (!stamps->has_copies)
      source_warn(stamps->log->source,
                  "holds messages twice, as from two -Xlog outputs; each is counted once");
    stamps->has_copies = true;
    return true;
  }
  stamps->newest = (stamps->newest + 1) % RECENT_MESSAGES;
  stamps->recent[stamps->newest].hash = hash;
  stamps->recent[stamps->newest].time = time;
  return false;
}

static int32_t id_or_none(int64_t id) {
  return id == NO_TIME ? NO_ID : (int32_t)id;
}

/* The main thread writes the banner and other threads the rest, so a lone number that stays the
 * same is the pid, and one that changes is the tid. */
static void take_ids(Stamps *stamps, const Stamp *stamp) {
  JvmLog *log = stamps->log;
  if (stamp->pid != NO_TIME) {
    log->pid = (int32_t)stamp->pid;
    log->tid = (int32_t)stamp->tid;
  }
  if (stamp->either_id == NO_TIME)
    return;
  if (stamps->either_id == EITHER_ID && stamp->either_id != stamps->layout.values[EITHER_ID])
    stamps->either_id = TID;
  else if (stamps->either_id == EITHER_ID && stamps->has_banner)
    stamps->either_id = PID;
  if (stamps->either_id == PID)
    log->pid = (int32_t)stamp->either_id;
  else if (stamps->either_id == TID)
    log->tid = (int32_t)stamp->either_id;
}

/* Takes the layout of another run's line, and returns the line's time. */
static int64_t begin_run(Stamps *stamps, const Layout *layout, bool is_banner) {
  Timeline *timeline = &stamps->log->timeline;
  bool has_other_clock = layout->clock != stamps->layout.clock;
  stamps->layout = *layout;
  stamps->has_banner = is_banner;
  if (layout->clock == NO_CLOCK)
    return NO_TIME;
  int64_t stamp = layout->values[layout->clock], unix = layout_unix_time(layout);
  int64_t uptime = is_banner && layout_uptime(layout) != NO_TIME ? layout_uptime(layout) : 0;
  if ((is_banner && layout_counts_uptime(layout)) || has_other_clock ||
      timeline_place(timeline, stamp) == NO_TIME)
    timeline_restart(timeline, stamp - uptime, unix == NO_TIME ? NO_TIME : unix - uptime);
  parsing_cover(stamps->log->parsing, time_add(stamp - uptime, timeline->offset));
  return timeline_place(timeline, stamp);
}

/* The time of a line whose stamp goes back, or is not where it was. */
static int64_t place_odd_line(Stamps *stamps, Text head) {
  Timeline *timeline = &stamps->log->timeline;
  Layout layout = layout_learn(head, false);
  if (layout.clock == NO_CLOCK)
    return NO_TIME;
  int64_t stamp = layout.values[stamps->layout.clock];
  if (stamp != NO_TIME && timeline_place(timeline, stamp) != NO_TIME)
    return time_add(stamp, timeline->offset);
  if (stamp == NO_TIME && stamps->has_copies) {
    int64_t time =
        layout.clock == stamps->other_clock
            ? timeline_place(timeline, time_add(layout.values[layout.clock], stamps->other_offset))
            : NO_TIME;
    return time == NO_TIME ? timeline->latest : time;
  }
  int64_t time = begin_run(stamps, &layout, false);
  jvm_start(stamps->log, time, value_nil());
  return time;
}

/* A copy with other decorators relates the second output's clock to the first one's, for the
 * messages that only the second has. */
static void relate_clocks(Stamps *stamps, const Layout *copy) {
  const Timeline *timeline = &stamps->log->timeline;
  if (copy->clock == NO_CLOCK || timeline->latest == NO_TIME)
    return;
  stamps->other_clock = copy->clock;
  stamps->other_offset =
      time_between(copy->values[copy->clock], time_between(timeline->offset, timeline->latest));
}

bool stamps_read(Stamps *stamps, Text line, const uint8_t *message, Uniqueness uniqueness,
                 int64_t *time) {
  Text head = text_between(line.at, message);
  Stamp stamp;
  bool fits = layout_read(&stamps->layout, head, &stamp);
  if (is_copy(stamps, text_between(message, line.end), fits ? stamp.time : NO_TIME, uniqueness)) {
    if (!fits) {
      Layout copy = layout_learn(head, false);
      relate_clocks(stamps, &copy);
    }
    return false;
  }
  *time = NO_TIME;
  if (fits && stamp.time != NO_TIME)
    *time = timeline_place(&stamps->log->timeline, stamp.time);
  if (*time == NO_TIME && stamps->layout.clock != NO_CLOCK)
    *time = place_odd_line(stamps, head);
  else if (fits)
    take_ids(stamps, &stamp);
  return true;
}

bool stamps_read_banner(Stamps *stamps, Text line, const uint8_t *message, int64_t *time) {
  Layout layout = layout_learn(text_between(line.at, message), true);
  /* Two short runs have the same banner at much the same uptime, but not by the wall clock. */
  int64_t unix = layout_unix_time(&layout);
  if (is_copy(stamps, text_between(message, line.end), unix, UNIQUE)) {
    relate_clocks(stamps, &layout);
    return false;
  }
  jvm_release(stamps->log);
  *time = begin_run(stamps, &layout, true);
  stamps->log->pid = id_or_none(layout.values[PID]);
  stamps->log->tid = id_or_none(layout.values[TID]);
  return true;
}
