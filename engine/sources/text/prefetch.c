#include "sources/text/prefetch.h"

#include "base/read_ahead.h"

/* A batch ends after so many bytes of text or so many rounds, so that neither side waits long. */
enum { QUEUE_SIZE = 8, BATCH_SIZE = 96 * 1024, BATCH_ROUNDS = 2048 };

typedef struct Kept {
  Line line;
  const Keyword *keyword;
  size_t text; /* offsets in the batch's texts */
  size_t at;
} Kept;

typedef struct Batch {
  ARRAY(Kept) lines;
  Bytes texts;
  LineStep step; /* what follows it */
} Batch;

struct Prefetch {
  Recording *recording;
  ReadAhead ring;
  Batch queue[QUEUE_SIZE];

  /* The thread's. */
  LineReader *lines;
  const Keywords *keywords;
  Error error;

  /* The taker's. */
  const Batch *batch;
  size_t taken;
};

static bool keep(Batch *batch, const Line *line, Found found) {
  size_t offset = batch->texts.count;
  Kept kept = {*line, found.keyword, offset, offset + (size_t)(found.at - line->text)};
  return bytes_append(&batch->texts, line->text, line->size) && array_push(&batch->lines, kept);
}

static LineStep fill(Prefetch *prefetch, Batch *batch) {
  Line last = {.text = ""};
  LineStep step = LINE_READ;
  bool kept = true;
  batch->lines.count = batch->texts.count = 0;
  for (int round = 0; kept && round < BATCH_ROUNDS && batch->texts.count < BATCH_SIZE; round++) {
    Line line;
    Found found = lines_skip(prefetch->lines, prefetch->keywords);
    if ((step = lines_next(prefetch->lines, false, &line)) != LINE_READ)
      break;
    found = keywords_find_again(prefetch->keywords, line.text, line.size, found);
    last.number = found.keyword ? 0 : line.number;
    last.unfinished = line.unfinished;
    kept = !found.keyword || keep(batch, &line, found);
  }
  if (kept && (!last.number || keep(batch, &last, (Found){.at = last.text})))
    return step;
  error_no_memory(&prefetch->error);
  return LINE_FAILED;
}

static bool fill_slot(void *context, size_t slot) {
  Prefetch *prefetch = context;
  Batch *batch = &prefetch->queue[slot];
  return (batch->step = fill(prefetch, batch)) == LINE_READ;
}

Prefetch *prefetch_start(Recording *recording, LineReader *lines, const Keywords *keywords) {
  Prefetch *prefetch = malloc(sizeof *prefetch);
  if (!prefetch)
    return NULL;
  *prefetch = (Prefetch){.recording = recording,
                         .ring = {.slots = QUEUE_SIZE, .context = prefetch, .fill = fill_slot},
                         .lines = lines,
                         .keywords = keywords};
  lines_report_to(lines, &prefetch->error);
  if (read_ahead_start(&prefetch->ring))
    return prefetch;
  lines_report_to(lines, &recording->error);
  free(prefetch);
  return NULL;
}

static void take_batch(Prefetch *prefetch) {
  /* The reader asks this only on the recording's own thread. */
  recording_goes_on(prefetch->recording);
  prefetch->batch = &prefetch->queue[read_ahead_take(&prefetch->ring)];
  prefetch->taken = 0;
}

LineStep prefetch_next(Prefetch *prefetch, Line *line, Found *found) {
  while (!prefetch->batch || prefetch->taken == prefetch->batch->lines.count) {
    if (prefetch->batch && prefetch->batch->step == LINE_FAILED)
      error_set(&prefetch->recording->error, prefetch->error.status, "%s", prefetch->error.message);
    if (prefetch->batch && prefetch->batch->step != LINE_READ)
      return prefetch->batch->step;
    take_batch(prefetch);
  }
  const Kept *kept = &prefetch->batch->lines.items[prefetch->taken++];
  const char *texts =
      prefetch->batch->texts.count ? (const char *)prefetch->batch->texts.items : "";
  *line = kept->line;
  line->text = texts + kept->text;
  line->prefix = 0;
  *found = (Found){kept->keyword, texts + kept->at};
  return LINE_READ;
}

void prefetch_stop(Prefetch *prefetch) {
  if (!prefetch)
    return;
  read_ahead_stop(&prefetch->ring);
  lines_report_to(prefetch->lines, &prefetch->recording->error);
  for (size_t index = 0; index < QUEUE_SIZE; index++) {
    array_free(&prefetch->queue[index].lines);
    array_free(&prefetch->queue[index].texts);
  }
  free(prefetch);
}
