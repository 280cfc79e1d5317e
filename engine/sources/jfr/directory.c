#include "sources/jfr/directory.h"

#include <inttypes.h>

#include "base/cursor.h"

enum {
  CHUNK_SIZE_LIMIT = 1 << 30,
  CHUNK_COUNT_LIMIT = 1 << 20,
  BLOCK_SIZE = 16 * 1024,
  FLAG_VARINTS = 1,
  NS_PER_MS = 1000000,
  /* Between reading the two clocks of a header. */
  FINE_CLOCK_ERROR = 10000,
};

static const char MAGIC[] = "FLR";

typedef enum HeaderState { HEADER_FINISHED, HEADER_UNFINISHED, HEADER_REFUSED } HeaderState;

bool jfr_has_magic(const uint8_t *head, size_t size) {
  return size >= sizeof MAGIC && memcmp(head, MAGIC, sizeof MAGIC) == 0;
}

static bool check_version(Source *source, uint64_t offset, Cursor *cursor) {
  unsigned major = cursor_u16(cursor);
  unsigned minor = cursor_u16(cursor);
  if (major == 0)
    return source_fail(source, offset,
                       "JFR format %u.%u, of Oracle JDK 7 and 8, is not supported; record with "
                       "OpenJDK 8u262 or later",
                       major, minor);
  if (major > 2 || (major == 2 && minor > 1))
    return source_fail(source, offset,
                       "JFR format %u.%u is newer than 2.1, the latest that this gcm reads; "
                       "upgrade gcm",
                       major, minor);
  return true;
}

static HeaderState parse_header(Source *source, const uint8_t *bytes, JfrHeader *header) {
  Cursor cursor = cursor_over(bytes + sizeof MAGIC, JFR_HEADER_SIZE - sizeof MAGIC, true);
  if (!check_version(source, header->offset, &cursor))
    return HEADER_REFUSED;
  header->size = cursor_u64(&cursor);
  cursor_u64(&cursor); /* the last checkpoint: the walk over the records meets them all */
  header->metadata = cursor_u64(&cursor);
  header->clock.unix_ns = time_add(0, (int64_t)cursor_u64(&cursor));
  int64_t duration = (int64_t)cursor_u64(&cursor);
  header->clock.ticks = (int64_t)cursor_u64(&cursor);
  header->clock.per_second = (int64_t)cursor_u64(&cursor);
  bool finished = cursor_u8(&cursor) == 0;
  cursor_skip(&cursor, 2);
  bool varints = cursor_u8(&cursor) & FLAG_VARINTS;
  header->own_clock = header->clock;
  header->start = header->clock.unix_ns;
  header->end = time_add(header->start, duration > 0 ? duration : 0);

  /* A writer fills in the header when it flushes or closes the chunk. */
  uint64_t left = reader_size(source->reader) - header->offset;
  bool blank = header->metadata == 0;
  header->cut = blank || header->size > left;
  if (header->cut)
    header->size = left;
  if (header->size > CHUNK_SIZE_LIMIT)
    source_fail(source, header->offset,
                "a chunk of %" PRIu64 " bytes is over the limit of 1 GiB; record with a smaller "
                "maxchunksize",
                header->size);
  else if (header->size < JFR_HEADER_SIZE || (!blank && header->clock.per_second <= 0))
    source_fail(source, header->offset, "a chunk's size or tick rate is impossible: " JFR_DAMAGED);
  else if (!blank && !varints)
    source_fail(source, header->offset,
                "the chunk's integers are not compressed, which no JDK writes: " JFR_DAMAGED);
  else
    return finished ? HEADER_FINISHED : HEADER_UNFINISHED;
  return HEADER_REFUSED;
}

/* Old JVMs give the wall time in whole ms. While the ticks still tell the same time, the earlier
 * chunk's clock is kept, so that events of two chunks do not shift against each other. */
static void continue_clock(JfrHeader *header, const JfrHeader *previous) {
  if (previous->clock.per_second != header->clock.per_second)
    return;
  int64_t drift = time_between(header->start, jfr_instant(&previous->clock, header->clock.ticks));
  if (drift < -2 * NS_PER_MS || drift > 2 * NS_PER_MS)
    return;
  header->clock = previous->clock;
  header->start = time_add(header->start, drift);
  header->end = time_add(header->end, drift);
}

static bool add_chunk(Source *source, JfrDirectory *directory, JfrHeader header) {
  if (header.clock.per_second <= 0)
    return true;
  if (directory->count == CHUNK_COUNT_LIMIT)
    return source_fail(source, header.offset,
                       "more than %d chunks; split the file with `jfr disassemble`",
                       CHUNK_COUNT_LIMIT);
  if (directory->count)
    continue_clock(&header, &directory->items[directory->count - 1]);
  else
    source->clock.unix_error = header.start % NS_PER_MS ? FINE_CLOCK_ERROR : NS_PER_MS;
  source_cover(source, header.start);
  if (!header.cut)
    source_cover(source, header.end);
  return array_push(directory, header) || source_no_memory(source);
}

static bool walk_headers(Source *source, JfrDirectory *directory) {
  HeaderState state = HEADER_FINISHED;
  for (uint64_t offset = 0; offset < reader_size(source->reader);) {
    uint8_t bytes[JFR_HEADER_SIZE];
    size_t size = reader_read_at(source->reader, offset, bytes, sizeof bytes);
    if (size >= sizeof MAGIC && !jfr_has_magic(bytes, size)) {
      if (state == HEADER_FINISHED)
        source_warn(source, "the bytes from offset %" PRIu64 " on are no chunk and were left out",
                    offset);
      source->truncated = true;
      break;
    }
    if (size < sizeof bytes) {
      source_cut(source, offset, "a chunk's header");
      break;
    }
    JfrHeader header = {.offset = offset};
    state = parse_header(source, bytes, &header);
    if (state == HEADER_REFUSED || !add_chunk(source, directory, header))
      return false;
    if (header.cut) {
      source_cut(source, offset, "a chunk");
    } else if (state == HEADER_UNFINISHED) {
      source->truncated = true;
      source_warn(source,
                  "the JVM did not finish the chunk at offset %" PRIu64
                  "; it is read up to its last flush",
                  offset);
    }
    offset += header.size;
  }
  return true;
}

static int by_start(const void *left, const void *right) {
  const JfrHeader *a = left;
  const JfrHeader *b = right;
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

static int by_identity(const JfrHeader *a, const JfrHeader *b) {
  if (a->own_clock.unix_ns != b->own_clock.unix_ns)
    return a->own_clock.unix_ns < b->own_clock.unix_ns ? -1 : 1;
  return (a->own_clock.ticks > b->own_clock.ticks) - (a->own_clock.ticks < b->own_clock.ticks);
}

static int by_identity_and_size(const void *left, const void *right) {
  const JfrHeader *a = left;
  const JfrHeader *b = right;
  int order = by_identity(a, b);
  return order ? order : (a->size < b->size) - (a->size > b->size);
}

/* A chunk only grows at its end, so one that was dumped earlier is the start of the fuller one. */
static bool is_repeat(Reader *reader, const JfrHeader *fuller, const JfrHeader *other) {
  if (by_identity(fuller, other) != 0)
    return false;
  uint8_t blocks[2][BLOCK_SIZE];
  for (uint64_t at = JFR_HEADER_SIZE; at < other->size; at += BLOCK_SIZE) {
    size_t size = other->size - at < BLOCK_SIZE ? (size_t)(other->size - at) : BLOCK_SIZE;
    if (reader_read_at(reader, fuller->offset + at, blocks[0], size) != size ||
        reader_read_at(reader, other->offset + at, blocks[1], size) != size ||
        memcmp(blocks[0], blocks[1], size) != 0)
      return false;
  }
  return true;
}

/* Each dump of a running recording holds the chunks of those before it. The fullest copy stays. */
static void drop_repeats(Source *source, JfrDirectory *directory) {
  JfrHeader *headers = directory->items;
  qsort(headers, directory->count, sizeof *headers, by_identity_and_size);
  size_t kept = 1;
  for (size_t i = 1; i < directory->count; i++)
    if (!is_repeat(source->reader, &headers[kept - 1], &headers[i]))
      headers[kept++] = headers[i];
  if (kept < directory->count)
    source_warn(source, "holds some chunks more than once, as from several dumps of one "
                        "recording; each is read once");
  directory->count = kept;
}

bool jfr_read_directory(Source *source, JfrDirectory *directory) {
  source->clock.to_unix = 0;
  source->clock.advice = "a JFR file is placed by wall time, so record the kernel's trace with "
                         "`perf record -k CLOCK_MONOTONIC` and logs with the `time` decorator";
  if (!reader_make_seekable(source->reader) || !walk_headers(source, directory))
    return false;
  if (directory->count) {
    drop_repeats(source, directory);
    qsort(directory->items, directory->count, sizeof *directory->items, by_start);
  }
  return true;
}
