#include "io/decompress.h"

#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { GZIP_WINDOW_BITS = 15 + 16 };

const char DECOMPRESSOR_NO_MEMORY[] = "out of memory";

struct Decompressor {
  ZSTD_DStream *zstd; /* NULL: gzip */
  z_stream gzip;
  bool midway;
  bool has_more; /* the last step filled its room, so the next may give bytes without taking any */
};

Compression compression_of(const uint8_t *head, size_t size) {
  if (size < COMPRESSION_MAGIC_SIZE)
    return COMPRESSION_NONE;
  if (memcmp(head, "\x1f\x8b\x08", 3) == 0)
    return COMPRESSION_GZIP;
  Cursor start = cursor_over(head, size, false);
  uint32_t magic = cursor_u32(&start);
  /* pzstd, for one, starts with a skippable frame. */
  bool skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  return magic == ZSTD_MAGICNUMBER || skippable ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

Decompressor *decompressor_new(Compression compression) {
  Decompressor *decompressor = calloc(1, sizeof *decompressor);
  if (!decompressor)
    return NULL;
  bool ready = compression == COMPRESSION_ZSTD
                   ? (decompressor->zstd = ZSTD_createDStream()) != NULL
                   : inflateInit2(&decompressor->gzip, GZIP_WINDOW_BITS) == Z_OK;
  if (ready)
    return decompressor;
  free(decompressor);
  return NULL;
}

void decompressor_free(Decompressor *decompressor) {
  if (decompressor && decompressor->zstd)
    ZSTD_freeDStream(decompressor->zstd);
  else if (decompressor)
    inflateEnd(&decompressor->gzip);
  free(decompressor);
}

static const char *step_zstd(Decompressor *decompressor, Cursor *input, void *into, size_t room,
                             size_t *made) {
  ZSTD_inBuffer in = {input->at, cursor_left(input), 0};
  ZSTD_outBuffer out = {into, room, 0};
  /* zstd fails after 16 calls without progress, which waiting for a growing file would make. */
  if (!in.size && !decompressor->has_more)
    return NULL;
  size_t hint = ZSTD_decompressStream(decompressor->zstd, &out, &in);
  if (ZSTD_getErrorCode(hint) == ZSTD_error_memory_allocation)
    return DECOMPRESSOR_NO_MEMORY;
  if (ZSTD_isError(hint))
    return ZSTD_getErrorName(hint);
  cursor_skip(input, in.pos);
  *made = out.pos;
  decompressor->midway = hint != 0;
  decompressor->has_more = hint != 0 && out.pos == room;
  return NULL;
}

static const char *step_gzip(Decompressor *decompressor, Cursor *input, uint8_t *into, size_t room,
                             size_t *made) {
  z_stream *stream = &decompressor->gzip;
  /* Like gzip itself, accept zeros that pad the file. */
  while (!decompressor->midway && cursor_left(input) && *input->at == 0)
    cursor_skip(input, 1);
  if (!cursor_left(input) && !decompressor->midway)
    return NULL;
  stream->next_in = input->at;
  stream->avail_in = (uInt)cursor_left(input);
  stream->next_out = into;
  stream->avail_out = room > UINT_MAX ? UINT_MAX : (uInt)room;
  int status = inflate(stream, Z_NO_FLUSH);
  if (status == Z_MEM_ERROR)
    return DECOMPRESSOR_NO_MEMORY;
  if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
    return stream->msg ? stream->msg : zError(status);
  cursor_skip(input, (size_t)(stream->next_in - input->at));
  *made = (size_t)(stream->next_out - into);
  decompressor->midway = status != Z_STREAM_END;
  if (status == Z_STREAM_END)
    inflateReset(stream);
  return NULL;
}

const char *decompressor_step(Decompressor *decompressor, Cursor *input, uint8_t *into, size_t room,
                              size_t *made) {
  *made = 0;
  return decompressor->zstd ? step_zstd(decompressor, input, into, room, made)
                            : step_gzip(decompressor, input, into, room, made);
}

bool decompressor_is_midway(const Decompressor *decompressor) {
  return decompressor->midway;
}
