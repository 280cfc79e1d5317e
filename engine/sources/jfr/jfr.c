/* Merges a file's chunks. Those of one JVM follow each other, but a profiler that records beside
 * the JVM appends its own for the same stretch of time. */
#include "sources/jfr/jfr.h"

#include "core/recording.h"
#include "sources/jfr/chunk.h"

enum {
  /* Further chunks that overlap these wait their turn, so their events are delivered late. */
  CHUNKS_IN_MEMORY = 4,
  /* Events that happen while the JVM closes a chunk go into the next, ahead of its start. */
  ROTATION_TIME = 250 * 1000 * 1000,
};

typedef struct Jfr {
  JfrFile file;
  JfrDirectory directory;
  size_t begun;       /* how many of the directory's chunks */
  JfrChunk *upcoming; /* begun and not yet completed, or NULL */
  int64_t due;        /* from when its events are needed */
  JfrChunk *leading;  /* has all events that come before `leads_until`; or NULL */
  int64_t leads_until;
  JfrChunk chunks[CHUNKS_IN_MEMORY];
} Jfr;

static bool detect(Source *source, const uint8_t *head, size_t size) {
  (void)source;
  return jfr_has_magic(head, size);
}

static bool open_file(Source *source) {
  Jfr *jfr = source->state = calloc(1, sizeof *jfr);
  if (!jfr)
    return source_no_memory(source);
  source->rank = RANK_TRACE;
  if (!jfr_read_directory(source, &jfr->directory))
    return false;
  jfr->file =
      (JfrFile){.source = source, .descriptor = reader_descriptor(source->reader), .pid = NO_ID};
  JfrChunk *first = &jfr->chunks[0];
  for (size_t i = 0; i < jfr->directory.count && !first->metadata.types.count; i++)
    if (!jfr_chunk_begin(first, &jfr->file, &jfr->directory.items[i], false) ||
        !jfr_chunk_complete(first))
      return false;
  source->lost = 0; /* it is counted when the chunk is read again */
  return first->metadata.types.count ||
         source_fail(source, reader_size(source->reader),
                     "the file ends before the description of its events, so none can be read; let "
                     "the JVM exit normally, or use `jcmd PID JFR.dump`");
}

static int64_t next_time(const JfrChunk *chunk) {
  return chunk->entries.items[chunk->taken].time;
}

static bool has_events(const Jfr *jfr, const JfrChunk *chunk) {
  return chunk != jfr->upcoming && chunk->taken < chunk->entries.count;
}

static JfrChunk *earliest_chunk(Jfr *jfr) {
  JfrChunk *earliest = NULL;
  for (JfrChunk *chunk = jfr->chunks; chunk < jfr->chunks + CHUNKS_IN_MEMORY; chunk++)
    if (has_events(jfr, chunk) && (!earliest || next_time(chunk) < next_time(earliest)))
      earliest = chunk;
  return earliest;
}

static bool begin_upcoming(Jfr *jfr) {
  Recording *recording = jfr->file.source->recording;
  for (JfrChunk *chunk = jfr->chunks; chunk < jfr->chunks + CHUNKS_IN_MEMORY; chunk++)
    if (!has_events(jfr, chunk)) {
      jfr->upcoming = chunk;
      const JfrHeader *header = &jfr->directory.items[jfr->begun++];
      jfr->due = time_add(header->start, -ROTATION_TIME);
      return jfr_chunk_begin(chunk, &jfr->file, header, recording->may_use_threads);
    }
  return true;
}

static void set_leader(Jfr *jfr, JfrChunk *leading) {
  jfr->leading = leading;
  jfr->leads_until = jfr->upcoming ? jfr->due : INT64_MAX;
  for (const JfrChunk *chunk = jfr->chunks; chunk < jfr->chunks + CHUNKS_IN_MEMORY; chunk++)
    if (chunk != leading && has_events(jfr, chunk) && next_time(chunk) < jfr->leads_until)
      jfr->leads_until = next_time(chunk);
}

static SourceStep choose_leader(Source *source, Jfr *jfr) {
  jfr->leading = NULL;
  jfr->file.subscribed = true;
  do {
    if (!jfr->upcoming && jfr->begun < jfr->directory.count && !begin_upcoming(jfr))
      return SOURCE_FAILED;
    JfrChunk *earliest = earliest_chunk(jfr);
    if (earliest && (!jfr->upcoming || next_time(earliest) < jfr->due)) {
      set_leader(jfr, earliest);
      return SOURCE_EVENT;
    }
    if (!jfr->upcoming)
      return SOURCE_END;
    if (!jfr_chunk_complete(jfr->upcoming))
      return SOURCE_FAILED;
    jfr->upcoming = NULL;
    if (jfr->begun == jfr->directory.count)
      helper_stop(&jfr->file.indexer);
  } while (recording_goes_on(source->recording));
  return SOURCE_END;
}

static SourceStep next_event(Source *source, Event *event) {
  Jfr *jfr = source->state;
  JfrChunk *chunk = jfr->leading;
  if (!chunk || !has_events(jfr, chunk) || next_time(chunk) >= jfr->leads_until) {
    SourceStep step = choose_leader(source, jfr);
    if (step != SOURCE_EVENT)
      return step;
  }
  return jfr_chunk_take(jfr->leading, event) ? SOURCE_EVENT : SOURCE_FAILED;
}

static void close_file(Source *source) {
  Jfr *jfr = source->state;
  if (!jfr)
    return;
  helper_stop(&jfr->file.indexer);
  for (size_t i = 0; i < CHUNKS_IN_MEMORY; i++)
    jfr_chunk_free(&jfr->chunks[i]);
  array_free(&jfr->file.spare);
  array_free(&jfr->directory);
  interner_free(&jfr->file.layouts);
  free(jfr);
}

const SourceFormat jfr_format = {"jfr", detect, open_file, next_event, close_file};
