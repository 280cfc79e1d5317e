#include "sources/text/sieve.h"

#include "base/relay.h"

/* A batch ends after so many bytes of text or so many rounds, so that neither side waits long. */
enum { QUEUE_SIZE = 8, BATCH_SIZE = 96 * 1024, BATCH_ROUNDS = 2048 };

typedef struct Kept {
  Line line;
  const Needle *needle;
  size_t text; /* offsets in the batch's texts */
  size_t at;
} Kept;

typedef struct Batch {
  ARRAY(Kept) lines;
  Bytes texts;
  LineStep step; /* what follows it */
} Batch;

struct Sieve {
  Recording *recording;
  Relay relay;
  Batch queue[QUEUE_SIZE];

  /* The thread's. */
  LineReader *lines;
  const Needles *needles;
  Error error;

  /* The taker's. */
  const Batch *batch;
  size_t taken;
};

static bool keep(Batch *batch, const Line *line, Found found) {
  size_t offset = batch->texts.count;
  Kept kept = {*line, found.needle, offset, offset + (size_t)(found.at - line->text)};
  return bytes_append(&batch->texts, line->text, line->size) && array_push(&batch->lines, kept);
}

static LineStep fill(Sieve *sieve, Batch *batch) {
  Line last = {.text = ""};
  LineStep step = LINE_READ;
  bool kept = true;
  batch->lines.count = batch->texts.count = 0;
  for (int round = 0; kept && round < BATCH_ROUNDS && batch->texts.count < BATCH_SIZE; round++) {
    Line line;
    Found found = lines_skip(sieve->lines, sieve->needles);
    if ((step = lines_next(sieve->lines, false, &line)) != LINE_READ)
      break;
    found = needles_find_again(sieve->needles, line.text, line.size, found);
    last.number = found.needle ? 0 : line.number;
    last.unfinished = line.unfinished;
    kept = !found.needle || keep(batch, &line, found);
  }
  if (kept && (!last.number || keep(batch, &last, (Found){.at = last.text})))
    return step;
  error_no_memory(&sieve->error);
  return LINE_FAILED;
}

static bool fill_slot(void *context, size_t slot) {
  Sieve *sieve = context;
  Batch *batch = &sieve->queue[slot];
  return (batch->step = fill(sieve, batch)) == LINE_READ;
}

Sieve *sieve_start(Recording *recording, LineReader *lines, const Needles *needles) {
  Sieve *sieve = malloc(sizeof *sieve);
  if (!sieve)
    return NULL;
  *sieve = (Sieve){.recording = recording,
                   .relay = {.slots = QUEUE_SIZE, .context = sieve, .fill = fill_slot},
                   .lines = lines,
                   .needles = needles};
  lines_report_to(lines, &sieve->error);
  if (relay_start(&sieve->relay))
    return sieve;
  lines_report_to(lines, &recording->error);
  free(sieve);
  return NULL;
}

static void take_batch(Sieve *sieve) {
  /* The reader asks this only on the recording's own thread. */
  recording_goes_on(sieve->recording);
  sieve->batch = &sieve->queue[relay_take(&sieve->relay)];
  sieve->taken = 0;
}

LineStep sieve_next(Sieve *sieve, Line *line, Found *found) {
  while (!sieve->batch || sieve->taken == sieve->batch->lines.count) {
    if (sieve->batch && sieve->batch->step == LINE_FAILED)
      error_set(&sieve->recording->error, sieve->error.status, "%s", sieve->error.message);
    if (sieve->batch && sieve->batch->step != LINE_READ)
      return sieve->batch->step;
    take_batch(sieve);
  }
  const Kept *kept = &sieve->batch->lines.items[sieve->taken++];
  const char *texts = sieve->batch->texts.count ? (const char *)sieve->batch->texts.items : "";
  *line = kept->line;
  line->text = texts + kept->text;
  line->prefix = 0;
  *found = (Found){kept->needle, texts + kept->at};
  return LINE_READ;
}

void sieve_stop(Sieve *sieve) {
  if (!sieve)
    return;
  relay_stop(&sieve->relay);
  lines_report_to(sieve->lines, &sieve->recording->error);
  for (size_t index = 0; index < QUEUE_SIZE; index++) {
    array_free(&sieve->queue[index].lines);
    array_free(&sieve->queue[index].texts);
  }
  free(sieve);
}
