/* Buffered input from a file or a pipe, with gzip and zstd opened on the way.
 * Offsets count decompressed bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct Reader Reader;

/* "-" is standard input. `name` is what messages call it. Failures, now or later, go to `error`. */
Reader *reader_open(const char *path, const char *name, Error *error);
void reader_close(Reader *reader);

/* Points at the unread bytes and returns how many there are: at least `wanted`, often many more,
 * and fewer only at the end or after a failure. The buffer grows only as data really arrives.
 * The bytes stay valid until the next peek or seek. At the end, a later call tries again,
 * so a growing file can be followed. */
size_t reader_peek(Reader *reader, size_t wanted, const uint8_t **data);
/* Steps over bytes that the last peek showed. */
void reader_consume(Reader *reader, size_t size);
uint64_t reader_offset(const Reader *reader);

/* Allows the three calls below. A pipe or a compressed file is copied to a temporary file, so
 * call it before consuming anything, and only if the format cannot be streamed. */
bool reader_make_seekable(Reader *reader);
uint64_t reader_size(const Reader *reader);
void reader_seek(Reader *reader, uint64_t offset);
/* Returns the bytes read, fewer at the end or after a failure. Leaves the position alone. */
size_t reader_read_at(Reader *reader, uint64_t offset, void *into, size_t size);

/* `go_on` is asked before each read from the file; false makes the input end there. */
void reader_supervise(Reader *reader, bool (*go_on)(void *context), void *context);
/* Changes where failures go, for a thread that takes the reader over. */
void reader_report_to(Reader *reader, Error *error);
/* The file is still being written, so it is no failure if it shrinks. */
void reader_follow(Reader *reader);
/* A followed pipe is read without waiting, once it has begun. This waits for more of it; false if
 * none can come, or if it is no pipe. */
bool reader_wait(Reader *reader);
bool reader_has_hung_up(const Reader *reader);

/* Whether the input ended inside a compressed stream. */
bool reader_was_cut(const Reader *reader);
/* Bytes taken from the file so far, and its size (0 for a pipe). */
void reader_progress(const Reader *reader, uint64_t *done, uint64_t *total);
/* The descriptor beneath, for identifying the file. */
int reader_descriptor(const Reader *reader);
/* Sets the error if the file is shorter than it was, which reads of the descriptor cannot tell. */
void reader_check_size(Reader *reader);
