#include "sources/text/prefetch.h"

#include "base/read_ahead.h"
#include "base/thread.h"

enum { QUEUE_SIZE = 6 };

struct Prefetch {
  Recording *recording;
  ReadAhead ring;
  bool has_thread;
  struct {
    CacheGap gap;
    Batch batch;
  } queue[QUEUE_SIZE];

  /* The thread's. */
  Sequence *sequence;
  LogFile *file;
  Error error;

  /* The taker's. */
  const Batch *batch;
  size_t taken;
  LineBlock block; /* the rest of the entry before */
  bool with_prefix;
};

static bool fill_slot(void *context, size_t slot) {
  Prefetch *prefetch = context;
  sequence_fill(prefetch->sequence, prefetch->file, &prefetch->queue[slot].batch);
  return prefetch->queue[slot].batch.step == LINE_READ;
}

Prefetch *prefetch_start(Recording *recording, Sequence *sequence, LogFile *file,
                         bool with_thread) {
  Prefetch *prefetch = calloc(1, sizeof *prefetch);
  if (!prefetch) {
    error_no_memory(&recording->error);
    return NULL;
  }
  prefetch->recording = recording;
  prefetch->ring = (ReadAhead){.slots = QUEUE_SIZE, .context = prefetch, .fill = fill_slot};
  prefetch->sequence = sequence;
  prefetch->file = file;
  prefetch->with_prefix = sequence->selection.with_prefix;
  if (with_thread) {
    reader_report_to(file->reader, &prefetch->error);
    prefetch->has_thread = read_ahead_start(&prefetch->ring);
  }
  if (!prefetch->has_thread)
    reader_report_to(file->reader, &recording->error);
  return prefetch;
}

static void stop_thread(Prefetch *prefetch) {
  if (!prefetch->has_thread)
    return;
  read_ahead_stop(&prefetch->ring);
  reader_report_to(prefetch->file->reader, &prefetch->recording->error);
  prefetch->has_thread = false;
}

static void take_batch(Prefetch *prefetch) {
  size_t slot = 0;
  if (prefetch->has_thread) {
    /* The reader asks this only on the recording's own thread. */
    recording_goes_on(prefetch->recording);
    slot = read_ahead_take(&prefetch->ring);
  } else {
    fill_slot(prefetch, slot);
  }
  prefetch->batch = &prefetch->queue[slot].batch;
  prefetch->taken = 0;
}

/* After the last batch for now. */
static LineStep finish(Prefetch *prefetch) {
  LineStep step = prefetch->batch->step;
  prefetch->batch = NULL;
  stop_thread(prefetch);
  if (error_failed(&prefetch->error))
    error_set(&prefetch->recording->error, prefetch->error.status, "%s", prefetch->error.message);
  return step;
}

LineStep prefetch_next(Prefetch *prefetch, bool wants_any, Line *line, Found *found) {
  while (!wants_any || prefetch->block.count == 0) {
    const Batch *batch = prefetch->batch;
    prefetch->block.count = 0;
    if (!batch || prefetch->taken == batch->entries.count) {
      if (batch && batch->step != LINE_READ)
        return finish(prefetch);
      take_batch(prefetch);
      continue;
    }
    const Entry *entry = &batch->entries.items[prefetch->taken++];
    const char *text = batch_text(batch, entry);
    if (entry->is_dropped)
      continue;
    if (entry->block_lines) {
      prefetch->block =
          (LineBlock){text_over(text, entry->size), entry->line_number, entry->block_lines};
      continue;
    }
    *line = (Line){.text = text,
                   .size = entry->size,
                   .number = entry->line_number,
                   .sender = entry->sender,
                   .unfinished = entry->unfinished,
                   .overlong = entry->overlong};
    *found = (Found){entry->keyword, text + entry->at};
    return LINE_READ;
  }
  *line = line_as_seen(line_block_take(&prefetch->block), prefetch->with_prefix);
  return LINE_READ;
}

void prefetch_stop(Prefetch *prefetch) {
  if (!prefetch)
    return;
  stop_thread(prefetch);
  for (size_t index = 0; index < QUEUE_SIZE; index++)
    batch_free(&prefetch->queue[index].batch);
  free(prefetch);
}
