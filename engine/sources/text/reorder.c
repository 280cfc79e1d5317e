#include "sources/text/reorder.h"

#include "base/time.h"

/* Runs that follow each other seldom get shorter so many times in a row. */
enum { STEPS_BACK_LIMIT = 8 };

Run *reorder_run(Reorder *reorder, uint64_t stream) {
  if (reorder->streams > 0 && reorder->runs[reorder->current].stream == stream)
    return &reorder->runs[reorder->current];
  for (size_t index = 0; index < reorder->streams && index < STREAM_LIMIT; index++)
    if (reorder->runs[index].stream == stream) {
      reorder->current = index;
      return &reorder->runs[index];
    }
  reorder->current = reorder->streams++ % STREAM_LIMIT;
  reorder->runs[reorder->current] = (Run){.stream = stream, .latest = NO_TIME};
  return &reorder->runs[reorder->current];
}

Advance reorder_advance(const Run *run, const LineStamp *stamp, int64_t jitter) {
  if (!run->has_begun)
    return ADVANCE_BACK;
  if (stamp_is_bare(stamp))
    return ADVANCE_FORWARD;
  if (stamp->time == NO_TIME) {
    if (stamp->number == run->greatest_number)
      return ADVANCE_NONE;
    return stamp->number > run->greatest_number ? ADVANCE_FORWARD : ADVANCE_BACK;
  }
  if (stamp->time >= run->latest)
    return stamp->time > run->latest ? ADVANCE_FORWARD : ADVANCE_NONE;
  /* Pauses stop the world, so their lines are in order even where those of other threads are not.
   */
  bool is_sound = run->latest - stamp->time <= jitter &&
                  !(stamp->is_unique && stamp->time < run->latest_unique);
  return is_sound ? ADVANCE_JITTER : ADVANCE_BACK;
}

/* What lies around the place where a line's stamp says that it belongs. */
typedef struct Surroundings {
  size_t place;
  size_t overtaken;    /* lines before it with a later stamp */
  int64_t next_number; /* of the first of those */
  bool is_within_reach;
  bool has_predecessor;
  LineStamp predecessor;
  bool is_taken; /* another measurement has its number or, without numbers, its time */
} Surroundings;

static Surroundings look_back(const Run *run, const Batch *batch, size_t index) {
  const LineStamp *late = &batch->entries.items[index].stamp;
  Surroundings around = {.place = index};
  for (size_t at = index; at-- > 0 && index - at <= REORDER_REACH;) {
    const Entry *entry = &batch->entries.items[at];
    const LineStamp *stamp = &entry->stamp;
    if (!entry->is_stamped || entry->is_dropped || stamp->stream != late->stream)
      continue;
    if (stamp->is_unique)
      around.is_taken |= late->number >= 0 ? stamp->number == late->number
                                           : late->is_unique && stamp->time == late->time;
    if (around.is_within_reach)
      continue;
    if (stamp->time <= late->time) {
      around.has_predecessor = true;
      around.predecessor = *stamp;
    } else {
      around.place = at;
      around.overtaken++;
      around.next_number = stamp->number;
    }
    around.is_within_reach = around.has_predecessor || stamp->time == run->first_time;
  }
  return around;
}

/* The lines of the stream, from the one at `index` on, that are behind the run's latest. */
typedef struct Behind {
  size_t count;
  bool is_resumed; /* the run then goes on where it was, within reach */
} Behind;

static Behind look_ahead(const Run *run, BatchWriter *writer, size_t index) {
  Behind behind = {.count = 1};
  for (size_t at = index + 1; !behind.is_resumed && at - index <= REORDER_REACH; at++) {
    const Entry *entry = batch_look_ahead(writer, at);
    if (!entry)
      break;
    if (entry->is_stamped && entry->stamp.stream == run->stream) {
      behind.is_resumed = entry->stamp.time >= run->latest;
      behind.count += !behind.is_resumed;
    }
  }
  return behind;
}

/* A new run's clock starts again, so its first line is seldom even half as far on. */
static bool is_small_step(const Run *run, const LineStamp *stamp) {
  return stamp->time > run->latest / 2;
}

static bool is_late_by_number(const Run *run, const LineStamp *stamp, const Surroundings *around,
                              bool is_alone) {
  if (stamp->number > run->greatest_number)
    return false; /* the clock was set back */
  if (around->is_taken)
    return !stamp->is_unique &&
           (is_alone || (is_small_step(run, stamp) && stamp->number > run->first_number));
  if (around->has_predecessor)
    return stamp->number >= run->first_number;
  return is_alone || around->next_number - stamp->number <= 1;
}

static bool is_late_by_time(const Run *run, const LineStamp *stamp, const Surroundings *around,
                            bool is_alone) {
  return !around->is_taken && (is_alone || (is_small_step(run, stamp) && around->has_predecessor &&
                                            around->predecessor.time > run->first_time));
}

static Placing place_step_back(const Run *run, BatchWriter *writer, size_t index, size_t *place) {
  LineStamp stamp = writer->batch->entries.items[index].stamp;
  Surroundings around = look_back(run, writer->batch, index);
  Behind behind = look_ahead(run, writer, index);
  bool is_single = behind.count == 1 && behind.is_resumed;
  if (!around.is_within_reach) {
    /* Where there are numbers, the format finds the hole. */
    bool is_late = stamp.number < 0 && (stamp.is_unique || stamp.opens_record) &&
                   !around.is_taken && (is_single || is_small_step(run, &stamp));
    return is_late ? PLACING_UNKNOWN : PLACING_HERE;
  }
  /* Either this one line is late, or one line was early. */
  bool is_alone = is_single || (around.overtaken == 1 && around.has_predecessor &&
                                (behind.is_resumed || behind.count == 1));
  /* A log may have only two records. */
  is_alone |= around.overtaken == 1 && behind.count == 1 && is_small_step(run, &stamp);
  bool is_late = stamp.number >= 0 ? is_late_by_number(run, &stamp, &around, is_alone)
                                   : is_late_by_time(run, &stamp, &around, is_alone);
  *place = around.place;
  return is_late ? PLACING_EARLIER : PLACING_HERE;
}

static void begin_run(Run *run, const LineStamp *stamp) {
  *run = (Run){.stream = run->stream,
               .has_begun = true,
               .first_time = stamp->time,
               .first_number = stamp->number,
               .latest = stamp->time,
               .latest_unique = stamp->is_unique ? stamp->time : NO_TIME,
               .greatest_number = stamp->number,
               .steps_back = run->steps_back + 1};
}

static void note_line(Run *run, const LineStamp *stamp) {
  if (stamp->time > run->latest) {
    run->latest = stamp->time;
    run->steps_back = 0;
  }
  if (stamp->is_unique && stamp->time > run->latest_unique)
    run->latest_unique = stamp->time;
  if (stamp->number > run->greatest_number)
    run->greatest_number = stamp->number;
  if (stamp->number >= 0 && (run->first_number < 0 || stamp->number < run->first_number))
    run->first_number = stamp->number;
  if (stamp->time < run->first_time)
    run->first_time = stamp->time;
}

Placing reorder_place(Run *run, BatchWriter *writer, size_t index, Advance advance, size_t *place) {
  const LineStamp *stamp = &writer->batch->entries.items[index].stamp;
  if (!run->has_begun || stamp->starts_run) {
    run->steps_back = 0;
    begin_run(run, stamp);
    return PLACING_HERE;
  }
  if (advance != ADVANCE_BACK || stamp->time == NO_TIME) {
    note_line(run, stamp);
    return PLACING_HERE;
  }
  Placing placing = place_step_back(run, writer, index, place);
  stamp = &writer->batch->entries.items[index].stamp;
  if (placing == PLACING_EARLIER) {
    note_line(run, stamp);
    return placing;
  }
  begin_run(run, stamp);
  return run->steps_back > STEPS_BACK_LIMIT ? PLACING_UNKNOWN : placing;
}
