/* Buffered input from a file or a pipe, with gzip, zstd, xz, bzip2 and lz4 opened on the way.
 * Offsets count decompressed bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct Reader Reader;

/* "-" is standard input. `name` is what messages call it. Failures, now or later, go to `error`. */
Reader *reader_open(const char *path, const char *name, Error *error);
/* Reads the file behind a descriptor from its start. The descriptor stays the caller's. */
Reader *reader_open_descriptor(int descriptor, const char *name, Error *error);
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
/* The same for a log, which may also be emptied and written anew. */
void reader_follow_log(Reader *reader);
/* A followed pipe is read without waiting, once it has begun. This waits for more of it; false if
 * none can come, or if it is no pipe. */
bool reader_wait(Reader *reader);
bool reader_has_hung_up(const Reader *reader);

/* Whether a followed file has been emptied since it was opened, as logrotate's copytruncate does.
 * It then gives nothing more. */
bool reader_was_emptied(const Reader *reader);
/* Moves a new reader on to where the `emptied` one stopped, less `unread` bytes. False if its file
 * is not a copy of what that one had read. */
bool reader_resume(Reader *copy, const Reader *emptied, size_t unread);

/* Sets the error to "NAME: MESSAGE", and returns false. */
bool reader_fail(Reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
const char *reader_name(const Reader *reader);
Error *reader_error(const Reader *reader);
/* False with the error set if `unpacked` bytes are too many for what has been read of the file. */
bool reader_allows_expansion(Reader *reader, uint64_t unpacked);

/* Whether the input ended inside a compressed stream. */
bool reader_was_cut(const Reader *reader);
/* Says so of an input that was unpacked before. */
void reader_mark_cut(Reader *reader);
/* Bytes taken from the file so far, and its size (0 for a pipe). */
void reader_progress(const Reader *reader, uint64_t *done, uint64_t *total);
/* The descriptor beneath, for identifying the file. */
int reader_descriptor(const Reader *reader);
/* Sets the error if the file is shorter than it was, which reads of the descriptor cannot tell. */
void reader_check_size(Reader *reader);
