/* libarchive, reading from a callback. It opens archives, and the compressed streams that are too
 * rare to link a library for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct Unpacker Unpacker;

typedef enum Packing {
  PACKING_NONE,
  PACKING_STREAM,  /* xz, bzip2 or lz4: one member without a name */
  PACKING_ARCHIVE, /* zip or tar */
} Packing;

/* The size of a head that tells them all apart. */
enum { PACKING_MAGIC_SIZE = 262 };
Packing packing_of(const uint8_t *head, size_t size);

/* Points at the next bytes and returns their number, or 0 at the end. */
typedef size_t (*UnpackerInput)(void *context, const uint8_t **data);

/* NULL with the error set. `name` is for that message. */
Unpacker *unpacker_open(Packing packing, UnpackerInput input, void *context, const char *name,
                        Error *error);
void unpacker_close(Unpacker *unpacker);

typedef struct Member {
  const char *path; /* valid until the next member */
  int64_t modified; /* in Unix seconds */
} Member;

/* Goes on to the next regular file. False at the end, or after a failure. */
bool unpacker_next(Unpacker *unpacker, Member *member);
/* Reads from that file. Gives 0 at its end, or after a failure. */
size_t unpacker_read(Unpacker *unpacker, void *into, size_t room);

/* What went wrong, in libarchive's words, or NULL. */
const char *unpacker_failure(const Unpacker *unpacker);
/* Whether that was only that the input ended too soon. */
bool unpacker_was_cut(const Unpacker *unpacker);
