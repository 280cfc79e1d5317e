#include "sources/text/reversal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "io/temporary.h"

enum { CHUNK_SIZE = 1 << 20 };

struct Reversal {
  Reader *reader;
  int spill; /* -1 until it is needed */
  uint64_t spilled;
  ARRAY(size_t) sizes; /* of the chunks in it */

  Bytes chunk;          /* each line as a Line, followed by its prefix and text */
  ARRAY(size_t) groups; /* where those that do not continue another begin */
  size_t at;            /* the rest of the group that is being given */
  size_t end;
};

Reversal *reversal_open(Reader *reader) {
  Reversal *reversal = malloc(sizeof *reversal);
  if (reversal)
    *reversal = (Reversal){.reader = reader, .spill = -1};
  else
    error_no_memory(reader_error(reader));
  return reversal;
}

void reversal_close(Reversal *reversal) {
  if (!reversal)
    return;
  if (reversal->spill >= 0)
    close(reversal->spill);
  array_free(&reversal->sizes);
  array_free(&reversal->chunk);
  array_free(&reversal->groups);
  free(reversal);
}

static bool refuse_spill(Reversal *reversal) {
  return reader_fail(reversal->reader,
                     "is newest first, and cannot be turned round in a temporary file: %s; set "
                     "TMPDIR to a place with room",
                     strerror(errno));
}

static bool spill_chunk(Reversal *reversal) {
  Bytes *chunk = &reversal->chunk;
  if (reversal->spill < 0)
    reversal->spill = temporary_open();
  if (reversal->spill < 0 || !temporary_append(reversal->spill, chunk->items, chunk->count))
    return refuse_spill(reversal);
  if (!array_push(&reversal->sizes, chunk->count))
    return error_no_memory(reader_error(reversal->reader));
  reversal->spilled += chunk->count;
  chunk->count = 0;
  reversal->groups.count = 0;
  return true;
}

bool reversal_add(Reversal *reversal, const Line *line) {
  Bytes *chunk = &reversal->chunk;
  bool starts_group = !line->continues || chunk->count == 0;
  if (starts_group && chunk->count >= CHUNK_SIZE && !spill_chunk(reversal))
    return false;
  return ((!starts_group || array_push(&reversal->groups, chunk->count)) &&
          bytes_append(chunk, line, sizeof *line) &&
          bytes_append(chunk, line->text - line->prefix, line->prefix + line->size)) ||
         error_no_memory(reader_error(reversal->reader));
}

/* Returns where the next one is. */
static size_t line_at(const Reversal *reversal, size_t offset, Line *line) {
  const char *record = (const char *)reversal->chunk.items + offset;
  memcpy(line, record, sizeof *line);
  line->text = record + sizeof *line + line->prefix;
  return offset + sizeof *line + line->prefix + line->size;
}

/* The chunk's memory has held each of them before, so it is large enough. */
static bool load_last_chunk(Reversal *reversal) {
  size_t size = reversal->sizes.items[--reversal->sizes.count];
  reversal->spilled -= size;
  if (pread(reversal->spill, reversal->chunk.items, size, (off_t)reversal->spilled) !=
      (ssize_t)size)
    return refuse_spill(reversal);
  reversal->chunk.count = size;
  for (size_t offset = 0; offset < size;) {
    Line line;
    size_t next = line_at(reversal, offset, &line);
    if ((!line.continues || offset == 0) && !array_push(&reversal->groups, offset))
      return error_no_memory(reader_error(reversal->reader));
    offset = next;
  }
  return true;
}

LineStep reversal_next(Reversal *reversal, Line *line) {
  if (reversal->at == reversal->end) {
    if (reversal->groups.count == 0 && reversal->sizes.count == 0)
      return LINE_END;
    if (reversal->groups.count == 0 && !load_last_chunk(reversal))
      return LINE_FAILED;
    reversal->end = reversal->chunk.count;
    reversal->at = reversal->groups.items[--reversal->groups.count];
    reversal->chunk.count = reversal->at;
  }
  reversal->at = line_at(reversal, reversal->at, line);
  return LINE_READ;
}
