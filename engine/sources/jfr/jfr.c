/* Merges a file's chunks. Those of one JVM follow each other, but a profiler that records beside
 * the JVM appends its own for the same stretch of time. */
#include "sources/jfr/jfr.h"

#include "sources/jfr/chunk.h"

enum {
  /* Further chunks that overlap these wait their turn, so their events are delivered late. */
  OPEN_CHUNK_LIMIT = 4,
  /* Events that happen while the JVM closes a chunk go into the next, ahead of its start. */
  ROTATION_TIME = 250 * 1000 * 1000,
};

typedef struct Jfr {
  JfrFile file;
  JfrDirectory directory;
  size_t loaded; /* how many of the directory's chunks */
  bool reading;
  JfrChunk chunks[OPEN_CHUNK_LIMIT];
} Jfr;

static bool detect(Source *source, const uint8_t *head, size_t size) {
  (void)source;
  return jfr_has_magic(head, size);
}

static bool load_next(Jfr *jfr, JfrChunk *chunk) {
  return jfr_chunk_load(chunk, &jfr->file, &jfr->directory.items[jfr->loaded++]);
}

static bool open_file(Source *source) {
  Jfr *jfr = source->state = calloc(1, sizeof *jfr);
  if (!jfr)
    return source_no_memory(source);
  jfr->file = (JfrFile){.source = source, .pid = NO_ID};
  source->rank = RANK_TRACE;
  if (!jfr_read_directory(source, &jfr->directory))
    return false;
  while (!jfr->chunks[0].metadata.types.count) {
    if (jfr->loaded == jfr->directory.count)
      return source_fail(source, reader_size(source->reader),
                         "the file ends before the description of its events, so none can be "
                         "read; let the JVM exit normally, or use `jcmd PID JFR.dump`");
    if (!load_next(jfr, &jfr->chunks[0]))
      return false;
  }
  return true;
}

/* The first chunk was read to declare its events, before any could be wanted. */
static void start_over(Jfr *jfr) {
  JfrChunk *first = &jfr->chunks[0];
  for (size_t i = 0; i < first->metadata.types.count; i++)
    if (first->metadata.types.items[i].schema)
      first->metadata.types.items[i].schema->count = 0;
  first->entries.count = 0;
  jfr->file.source->lost = 0;
  jfr->loaded--;
  jfr->reading = true;
}

static int64_t next_time(const JfrChunk *chunk) {
  return chunk->entries.items[chunk->taken].time;
}

static SourceStep next_event(Source *source, Event *event) {
  Jfr *jfr = source->state;
  if (!jfr->reading)
    start_over(jfr);
  for (;;) {
    JfrChunk *earliest = NULL;
    JfrChunk *spent = NULL;
    for (JfrChunk *chunk = jfr->chunks; chunk < jfr->chunks + OPEN_CHUNK_LIMIT; chunk++) {
      if (chunk->taken == chunk->entries.count)
        spent = spent ? spent : chunk;
      else if (!earliest || next_time(chunk) < next_time(earliest))
        earliest = chunk;
    }
    bool due = spent && jfr->loaded < jfr->directory.count &&
               (!earliest || jfr->directory.items[jfr->loaded].start <
                                 time_add(next_time(earliest), ROTATION_TIME));
    if (!due && !earliest)
      return SOURCE_END;
    if (!due)
      return jfr_chunk_take(earliest, event) ? SOURCE_EVENT : SOURCE_FAILED;
    if (!load_next(jfr, spent))
      return SOURCE_FAILED;
  }
}

static void close_file(Source *source) {
  Jfr *jfr = source->state;
  if (!jfr)
    return;
  for (size_t i = 0; i < OPEN_CHUNK_LIMIT; i++)
    jfr_chunk_free(&jfr->chunks[i]);
  array_free(&jfr->directory);
  array_free(&jfr->file.window);
  interner_free(&jfr->file.layouts);
  free(jfr);
}

const SourceFormat jfr_format = {"jfr", detect, open_file, next_event, close_file};
