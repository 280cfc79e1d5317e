#include "io/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "io/decompress.h"
#include "io/temporary.h"
#include "io/unpacker.h"

enum {
  BLOCK_SIZE = 128 * 1024, /* small enough to stay in the CPU's cache while it is decoded */
  PIPE_SIZE = 1024 * 1024,
  RECENT_SIZE = 256,
  EXPANSION_LIMIT = 2000,
  EXPANSION_ALLOWANCE = 256 * 1024 * 1024,
};

struct Reader {
  int descriptor;
  char *name;
  Error *error;
  bool regular;
  bool examined; /* for compression */
  bool follow;
  bool is_pipe;
  bool hung_up;
  bool cut;
  uint64_t file_size;
  _Atomic uint64_t file_offset; /* the progress bar reads it while a decoding thread moves it */

  Bytes buffer;
  size_t at;
  uint64_t offset; /* of buffer.items[at] */

  /* A followed log's last bytes, which are read again to see that it is still the same log. */
  bool follows_log;
  bool was_emptied;
  uint8_t recent[RECENT_SIZE];
  size_t recent_size;

  Decompressor *decompressor;
  Unpacker *unpacker; /* in its place, for the rarer kinds of compression */
  Bytes packed;
  Cursor unpacking;
  uint64_t unpacked;

  bool (*go_on)(void *context);
  void *context;
};

static bool fail(Reader *reader, const char *action) {
  if (errno == ENOMEM)
    return error_no_memory(reader->error);
  return error_set(reader->error, GCM_BAD_INPUT, "%s: cannot %s: %s", reader->name, action,
                   strerror(errno));
}

bool reader_fail(Reader *reader, const char *format, ...) {
  char message[512];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  return error_set(reader->error, GCM_BAD_INPUT, "%s: %s", reader->name, message);
}

static bool open_file(Reader *reader, const char *path) {
  bool standard_input = strcmp(path, "-") == 0;
  reader->descriptor = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  struct stat status;
  if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
    return fail(reader, "open it");
  /* Files in /proc and tracefs claim to be empty; standard input may be partly read. */
  reader->regular =
      S_ISREG(status.st_mode) && status.st_size > 0 && lseek(reader->descriptor, 0, SEEK_CUR) == 0;
  reader->is_pipe = !S_ISREG(status.st_mode);
  /* In a pipe of the usual size, the two ends spend most of their time waking each other. */
  if (S_ISFIFO(status.st_mode) && fcntl(reader->descriptor, F_GETPIPE_SZ) < PIPE_SIZE)
    fcntl(reader->descriptor, F_SETPIPE_SZ, PIPE_SIZE);
  reader->file_size = reader->regular ? (uint64_t)status.st_size : 0;
  return true;
}

Reader *reader_open(const char *path, const char *name, Error *error) {
  Reader *reader = calloc(1, sizeof *reader);
  if (!reader) {
    error_no_memory(error);
    return NULL;
  }
  reader->descriptor = -1;
  reader->error = error;
  reader->name = strdup(name);
  if (reader->name ? open_file(reader, path) : error_no_memory(error))
    return reader;
  reader_close(reader);
  return NULL;
}

Reader *reader_open_descriptor(int descriptor, const char *name, Error *error) {
  char path[sizeof "/proc/self/fd/2147483647"];
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  return reader_open(path, name, error);
}

void reader_close(Reader *reader) {
  if (!reader)
    return;
  if (reader->descriptor >= 0)
    close(reader->descriptor);
  decompressor_free(reader->decompressor);
  unpacker_close(reader->unpacker);
  array_free(&reader->buffer);
  array_free(&reader->packed);
  free(reader->name);
  free(reader);
}

static bool has_data(const Reader *reader, int patience_ms) {
  return poll(&(struct pollfd){.fd = reader->descriptor, .events = POLLIN}, 1, patience_ms) > 0;
}

static void refuse_shrunk(Reader *reader, uint64_t offset) {
  error_set(reader->error, GCM_BAD_INPUT,
            "%s: at offset %" PRIu64 ": the file shrank while it was read; read a copy of it",
            reader->name, offset);
}

void reader_check_size(Reader *reader) {
  struct stat status;
  if (!reader->follow && fstat(reader->descriptor, &status) == 0 &&
      (uint64_t)status.st_size < reader->file_size)
    refuse_shrunk(reader, (uint64_t)status.st_size);
}

static size_t read_file(Reader *reader, uint64_t offset, void *into, size_t room) {
  if (reader->follow && reader->is_pipe && offset >= COMPRESSION_MAGIC_SIZE && !has_data(reader, 0))
    return 0;
  while (offset <= INT64_MAX / 2 && (!reader->go_on || reader->go_on(reader->context))) {
    ssize_t got = reader->regular ? pread(reader->descriptor, into, room, (off_t)offset)
                                  : read(reader->descriptor, into, room);
    if (got < 0 && errno == EINTR)
      continue;
    if (got < 0)
      return fail(reader, "read it");
    reader->hung_up = got == 0 && reader->is_pipe;
    if (got == 0 && offset < reader->file_size && !reader->follow)
      refuse_shrunk(reader, offset);
    return (size_t)got;
  }
  return 0;
}

/* Checks, after `got` more bytes were read, that those before them have not changed. Zeros in their
 * place are only a hole, unless the new bytes are part of it. */
static bool is_same_log(Reader *reader, const uint8_t *added, size_t got) {
  static const uint8_t hole[RECENT_SIZE];
  uint8_t now[RECENT_SIZE];
  size_t size = reader->recent_size;
  if (pread(reader->descriptor, now, size, (off_t)(reader->file_offset - size)) != (ssize_t)size)
    return false;
  if (memcmp(now, reader->recent, size) != 0 && (memcmp(now, hole, size) != 0 || (got && !*added)))
    return false;
  size_t new = got < RECENT_SIZE ? got : RECENT_SIZE;
  size_t kept = size < RECENT_SIZE - new ? size : RECENT_SIZE - new;
  memmove(reader->recent, reader->recent + size - kept, kept);
  memcpy(reader->recent + kept, added + got - new, new);
  reader->recent_size = kept + new;
  return true;
}

static bool append_from_file(Reader *reader, Bytes *bytes) {
  if (!array_reserve(bytes, BLOCK_SIZE))
    return error_no_memory(reader->error);
  size_t got = read_file(reader, reader->file_offset, bytes->items + bytes->count, BLOCK_SIZE);
  if (reader->follows_log && !reader->was_emptied)
    reader->was_emptied = !is_same_log(reader, bytes->items + bytes->count, got);
  if (reader->was_emptied)
    return false;
  bytes->count += got;
  reader->file_offset += got;
  /* The position shows a recorder, through /proc, what it need not keep any longer. */
  if (got && reader->follow && reader->regular)
    lseek(reader->descriptor, (off_t)reader->file_offset, SEEK_SET);
  return got > 0;
}

static bool refuse_stream(Reader *reader, const char *cause) {
  return error_set(reader->error, GCM_BAD_INPUT,
                   "%s: at offset %" PRIu64 ": cannot decompress it: %s; if it is whole, "
                   "decompress it first",
                   reader->name, reader->file_offset - cursor_left(&reader->unpacking), cause);
}

bool reader_allows_expansion(Reader *reader, uint64_t unpacked) {
  return unpacked < EXPANSION_ALLOWANCE || unpacked / EXPANSION_LIMIT < reader->file_offset ||
         refuse_stream(reader, "it expands more than the limit of 2000 times");
}

static bool read_packed(Reader *reader) {
  reader->packed.count = 0;
  bool more = append_from_file(reader, &reader->packed);
  reader->unpacking = cursor_over(reader->packed.items, reader->packed.count, false);
  return more;
}

static size_t give_packed(void *context, const uint8_t **data) {
  Reader *reader = context;
  if (!cursor_left(&reader->unpacking))
    read_packed(reader);
  size_t size = cursor_left(&reader->unpacking);
  *data = cursor_take(&reader->unpacking, size);
  return size;
}

static bool append_from_unpacker(Reader *reader) {
  Bytes *buffer = &reader->buffer;
  if (!array_reserve(buffer, BLOCK_SIZE))
    return error_no_memory(reader->error);
  size_t made = unpacker_read(reader->unpacker, buffer->items + buffer->count, BLOCK_SIZE);
  buffer->count += made;
  reader->unpacked += made;
  reader->cut = unpacker_was_cut(reader->unpacker);
  if (unpacker_failure(reader->unpacker) && !reader->cut)
    return refuse_stream(reader, unpacker_failure(reader->unpacker));
  return made > 0 && reader_allows_expansion(reader, reader->unpacked);
}

static bool start_unpacker(Reader *reader) {
  reader->unpacker =
      unpacker_open(PACKING_STREAM, give_packed, reader, reader->name, reader->error);
  if (!reader->unpacker)
    return false;
  Member member;
  bool is_empty = !unpacker_next(reader->unpacker, &member) && !unpacker_failure(reader->unpacker);
  if (!is_empty)
    return append_from_unpacker(reader);
  unpacker_close(reader->unpacker);
  reader->unpacker = NULL;
  return false;
}

static bool append_unpacked(Reader *reader) {
  Bytes *buffer = &reader->buffer;
  if (!array_reserve(buffer, BLOCK_SIZE))
    return error_no_memory(reader->error);
  size_t made = 0;
  while (!made) {
    const char *wrong = decompressor_step(reader->decompressor, &reader->unpacking,
                                          buffer->items + buffer->count, BLOCK_SIZE, &made);
    if (wrong == DECOMPRESSOR_NO_MEMORY)
      return error_no_memory(reader->error);
    if (wrong)
      return refuse_stream(reader, wrong);
    if (made || cursor_left(&reader->unpacking))
      continue;
    bool more = read_packed(reader);
    reader->cut = !more && decompressor_is_midway(reader->decompressor);
    if (!more)
      return false;
  }
  buffer->count += made;
  reader->unpacked += made;
  return reader_allows_expansion(reader, reader->unpacked);
}

static bool examine(Reader *reader) {
  reader->examined = true;
  while (reader->buffer.count < COMPRESSION_MAGIC_SIZE && append_from_file(reader, &reader->buffer))
    continue;
  Compression compression = compression_of(reader->buffer.items, reader->buffer.count);
  bool is_rare = packing_of(reader->buffer.items, reader->buffer.count) == PACKING_STREAM;
  if (compression == COMPRESSION_NONE && !is_rare)
    return reader->buffer.count > 0;
  reader->packed = reader->buffer;
  reader->buffer = (Bytes){0};
  reader->unpacking = cursor_over(reader->packed.items, reader->packed.count, false);
  if (is_rare)
    return start_unpacker(reader);
  reader->decompressor = decompressor_new(compression);
  return reader->decompressor ? append_unpacked(reader) : error_no_memory(reader->error);
}

static bool refill(Reader *reader) {
  Bytes *buffer = &reader->buffer;
  if (reader->at && buffer->items) {
    buffer->count -= reader->at;
    memmove(buffer->items, buffer->items + reader->at, buffer->count);
    reader->at = 0;
  }
  if (!reader->examined)
    return examine(reader);
  if (reader->unpacker)
    return append_from_unpacker(reader);
  return reader->decompressor ? append_unpacked(reader) : append_from_file(reader, buffer);
}

size_t reader_peek(Reader *reader, size_t wanted, const uint8_t **data) {
  while (reader->buffer.count - reader->at < wanted && refill(reader))
    continue;
  *data = reader->buffer.items ? reader->buffer.items + reader->at : (const uint8_t *)"";
  return reader->buffer.count - reader->at;
}

void reader_consume(Reader *reader, size_t size) {
  reader->at += size;
  reader->offset += size;
}

static bool is_seekable(const Reader *reader) {
  return reader->regular && reader->examined && !reader->decompressor && !reader->unpacker;
}

uint64_t reader_offset(const Reader *reader) {
  return reader->offset;
}

bool reader_make_seekable(Reader *reader) {
  const uint8_t *data;
  reader_peek(reader, 1, &data);
  if (is_seekable(reader))
    return true;
  int copy = temporary_open();
  bool copied = copy >= 0;
  for (size_t held; copied && (held = reader_peek(reader, 1, &data)) > 0;) {
    copied = temporary_append(copy, data, held);
    reader_consume(reader, held);
  }
  if (!copied)
    fail(reader, "copy it to a temporary file (set TMPDIR to a place with room)");
  close(reader->descriptor);
  decompressor_free(reader->decompressor);
  reader->decompressor = NULL;
  unpacker_close(reader->unpacker);
  reader->unpacker = NULL;
  reader->descriptor = copy;
  reader->regular = true;
  reader->file_size = reader->offset;
  reader->buffer.count = reader->at = 0;
  reader->file_offset = reader->offset = 0;
  return !error_failed(reader->error);
}

uint64_t reader_size(const Reader *reader) {
  return reader->file_size;
}

void reader_seek(Reader *reader, uint64_t offset) {
  uint64_t buffer_start = reader->offset - reader->at;
  if (offset >= buffer_start && offset - buffer_start <= reader->buffer.count) {
    reader->at = (size_t)(offset - buffer_start);
  } else {
    reader->buffer.count = reader->at = 0;
    reader->file_offset = offset;
  }
  reader->offset = offset;
}

size_t reader_read_at(Reader *reader, uint64_t offset, void *into, size_t size) {
  size_t done = 0;
  for (size_t got = 1; got && done < size; done += got)
    got = read_file(reader, offset + done, (char *)into + done, size - done);
  return done;
}

void reader_supervise(Reader *reader, bool (*go_on)(void *context), void *context) {
  reader->go_on = go_on;
  reader->context = context;
}

void reader_report_to(Reader *reader, Error *error) {
  reader->error = error;
}

void reader_follow(Reader *reader) {
  reader->follow = true;
}

void reader_follow_log(Reader *reader) {
  reader->follow = true;
  reader->follows_log = !reader->is_pipe;
  size_t size = reader->file_offset < RECENT_SIZE ? (size_t)reader->file_offset : RECENT_SIZE;
  ssize_t got =
      pread(reader->descriptor, reader->recent, size, (off_t)(reader->file_offset - size));
  reader->recent_size = got == (ssize_t)size ? size : 0;
}

bool reader_was_emptied(const Reader *reader) {
  return reader->was_emptied;
}

bool reader_resume(Reader *copy, const Reader *emptied, size_t unread) {
  uint64_t end = emptied->file_offset;
  size_t overlap = unread > emptied->recent_size ? unread : emptied->recent_size;
  if (overlap > end)
    return false;
  const uint8_t *data;
  if (reader_peek(copy, 1, &data) && is_seekable(copy))
    reader_seek(copy, end - overlap);
  for (size_t size; copy->offset < end - overlap && (size = reader_peek(copy, 1, &data)) > 0;) {
    uint64_t left = end - overlap - copy->offset;
    reader_consume(copy, size < left ? size : (size_t)left);
  }
  if (reader_peek(copy, overlap, &data) < overlap ||
      memcmp(data + overlap - emptied->recent_size, emptied->recent, emptied->recent_size) != 0)
    return false;
  reader_consume(copy, overlap - unread);
  return true;
}

const char *reader_name(const Reader *reader) {
  return reader->name;
}

Error *reader_error(const Reader *reader) {
  return reader->error;
}

bool reader_has_hung_up(const Reader *reader) {
  return reader->hung_up;
}

bool reader_wait(Reader *reader) {
  enum { PATIENCE_MS = 100 };
  while (reader->follow && reader->is_pipe && !reader->hung_up &&
         (!reader->go_on || reader->go_on(reader->context)))
    if (has_data(reader, PATIENCE_MS))
      return true;
  return false;
}

bool reader_was_cut(const Reader *reader) {
  return reader->cut;
}

void reader_mark_cut(Reader *reader) {
  reader->cut = true;
}

void reader_progress(const Reader *reader, uint64_t *done, uint64_t *total) {
  *done = reader->file_offset;
  *total = reader->file_size;
}

int reader_descriptor(const Reader *reader) {
  return reader->descriptor;
}
