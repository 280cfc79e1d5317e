/* Streaming gzip and zstd. Members and frames that follow each other are one stream. */
#pragma once

#include "base/cursor.h"

typedef enum Compression { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD } Compression;
typedef struct Decompressor Decompressor;

enum { COMPRESSION_MAGIC_SIZE = 4 };

Compression compression_of(const uint8_t *head, size_t size);
/* NULL without memory. */
Decompressor *decompressor_new(Compression compression);
void decompressor_free(Decompressor *decompressor);

extern const char DECOMPRESSOR_NO_MEMORY[];

/* Takes from `input` and sets *made. Returns NULL, DECOMPRESSOR_NO_MEMORY, or what is wrong with
 * the stream. */
const char *decompressor_step(Decompressor *decompressor, Cursor *input, uint8_t *into, size_t room,
                              size_t *made);
/* Whether the input so far ends inside a member or frame. */
bool decompressor_is_midway(const Decompressor *decompressor);
