#include "sources/text/sequence.h"

#include <string.h>

/* A batch ends after so many new bytes or so many rounds, so that no thread waits long for it. */
enum { BATCH_SIZE = 192 * 1024, BATCH_ROUNDS = 2048, HELD_SIZE = 128 * 1024 };

static void count_line(Irregular *irregular, const Entry *entry) {
  if (irregular->count++ == 0)
    irregular->first = entry->line_number;
}

static void move_entry(Batch *batch, size_t from, size_t to) {
  Entry *entries = batch->entries.items;
  Entry moved = entries[from];
  memmove(entries + to + 1, entries + to, (from - to) * sizeof moved);
  entries[to] = moved;
}

static void judge_unstamped(Sequence *sequence, BatchWriter *writer, size_t index) {
  if (repeats_check(&sequence->repeats, writer, index, ADVANCE_NONE, 0))
    writer->batch->entries.items[index].is_dropped = true;
  else if (sequence->moving_to && index - sequence->moving_to < REORDER_REACH + 1)
    move_entry(writer->batch, index, sequence->moving_to++ - 1);
}

static void judge_stamped(Sequence *sequence, BatchWriter *writer, size_t index) {
  Batch *batch = writer->batch;
  const LineStamp *stamp = &batch->entries.items[index].stamp;
  Run *run = reorder_run(&sequence->reorder, stamp->stream);
  Advance advance = reorder_advance(run, stamp, sequence->selection.jitter);
  sequence->moving_to = 0;
  if (repeats_check(&sequence->repeats, writer, index, advance, run->latest)) {
    batch->entries.items[index].is_dropped = true;
    count_line(&sequence->repeated, &batch->entries.items[index]);
    return;
  }
  size_t place = index;
  Placing placing = reorder_place(run, writer, index, advance, &place);
  if (placing == PLACING_UNKNOWN)
    count_line(&sequence->misplaced, &batch->entries.items[index]);
  if (placing != PLACING_EARLIER)
    return;
  count_line(&sequence->moved, &batch->entries.items[index]);
  move_entry(batch, index, place);
  if (!sequence->selection.single_lines)
    sequence->moving_to = place + 2;
}

static void judge_entries(Sequence *sequence, BatchWriter *writer, size_t end) {
  for (; sequence->judged < end; sequence->judged++) {
    if (writer->batch->entries.items[sequence->judged].is_stamped)
      judge_stamped(sequence, writer, sequence->judged);
    else
      judge_unstamped(sequence, writer, sequence->judged);
  }
  writer->avoids_blocks = repeats_needs_lines(&sequence->repeats);
}

/* Takes the batch's last entries out of it, to go at the start of the next. */
static bool hold_back(Sequence *sequence, Batch *batch) {
  size_t first = sequence->judged;
  for (size_t size = 0; first > 0 && sequence->judged - first < REORDER_REACH; first--) {
    size += batch->entries.items[first - 1].size;
    if (size > HELD_SIZE)
      break;
  }
  if (!batch_append(&sequence->held, batch, first))
    return false;
  batch->entries.count = first;
  sequence->judged -= first;
  sequence->moving_to = sequence->moving_to > first ? sequence->moving_to - first : 0;
  return true;
}

static bool fill(Sequence *sequence, BatchWriter *writer) {
  Batch *batch = writer->batch;
  bool has_stamps = sequence->selection.stamp != NULL;
  if (!batch_append(batch, &sequence->held, 0))
    return false;
  batch_clear(&sequence->held);
  size_t enough = batch->texts.count + BATCH_SIZE;
  for (int round = 0; round < BATCH_ROUNDS && batch->texts.count < enough; round++) {
    /* What has been looked at is judged before more is read, so that it cannot pile up. */
    if ((!has_stamps || sequence->judged == batch->entries.count) && !batch_extend(writer))
      break;
    if (has_stamps)
      judge_entries(sequence, writer, batch->entries.count);
  }
  if (batch->step == LINE_READ)
    return !has_stamps || hold_back(sequence, batch);
  while (has_stamps && sequence->judged < batch->entries.count)
    judge_entries(sequence, writer, batch->entries.count);
  if (has_stamps)
    repeats_note_trailing(&sequence->repeats, writer, batch->entries.count);
  sequence->judged = 0;
  sequence->moving_to = 0;
  /* A format is told of the last line, even if it does not want it, to know how the file ends. */
  return !writer->passed.line_number || array_push(&batch->entries, writer->passed);
}

void sequence_fill(Sequence *sequence, LogFile *file, Batch *batch) {
  BatchWriter writer = {.file = file,
                        .selection = &sequence->selection,
                        .batch = batch,
                        .avoids_blocks = repeats_needs_lines(&sequence->repeats)};
  batch_clear(batch);
  if (!fill(sequence, &writer)) {
    error_no_memory(reader_error(file->reader));
    batch->step = LINE_FAILED;
  }
}

void sequence_free(Sequence *sequence) {
  repeats_free(&sequence->repeats);
  batch_free(&sequence->held);
}
