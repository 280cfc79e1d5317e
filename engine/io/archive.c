#include "io/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/temporary.h"
#include "io/unpacker.h"

bool archive_is_next(Reader *reader) {
  const uint8_t *head;
  size_t size = reader_peek(reader, PACKING_MAGIC_SIZE, &head);
  return packing_of(head, size) == PACKING_ARCHIVE;
}

static size_t take_input(void *reader, const uint8_t **data) {
  size_t size = reader_peek(reader, 1, data);
  reader_consume(reader, size);
  return size;
}

static bool refuse_writing(Reader *reader) {
  return reader_fail(reader, "cannot unpack it: %s; set TMPDIR to a place with room",
                     strerror(errno));
}

static bool extract_member(Reader *reader, Unpacker *unpacker, const Member *member,
                           ArchiveVisitor *visitor) {
  int descriptor = visitor->create(visitor->context, member->path);
  if (descriptor < 0)
    return refuse_writing(reader);
  char block[32 * 1024];
  bool done = true;
  for (size_t size; done && (size = unpacker_read(unpacker, block, sizeof block)) > 0;) {
    visitor->written += size;
    done = reader_allows_expansion(reader, visitor->written) &&
           (temporary_append(descriptor, block, size) || refuse_writing(reader));
  }
  /* The times help to put rotated files in order. */
  const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = member->modified}};
  futimens(descriptor, times);
  close(descriptor);
  return done;
}

bool archive_extract(Reader *reader, ArchiveVisitor *visitor) {
  Unpacker *unpacker =
      unpacker_open(PACKING_ARCHIVE, take_input, reader, reader_name(reader), reader_error(reader));
  bool done = unpacker != NULL;
  Member member;
  for (int count = 0; done && unpacker_next(unpacker, &member); count++)
    done = count < ARCHIVE_MEMBER_LIMIT
               ? extract_member(reader, unpacker, &member, visitor)
               : reader_fail(reader, "has more than the limit of %d files; unpack those you need",
                             ARCHIVE_MEMBER_LIMIT);
  if (done) {
    visitor->was_cut |= unpacker_was_cut(unpacker) || reader_was_cut(reader);
    if (unpacker_failure(unpacker) && !visitor->was_cut)
      reader_fail(reader, "cannot unpack it: %s; if it is whole, unpack it first",
                  unpacker_failure(unpacker));
  }
  unpacker_close(unpacker);
  return !error_failed(reader_error(reader));
}

static int append_to(void *descriptor, const char *path) {
  (void)path;
  return fcntl(*(int *)descriptor, F_DUPFD_CLOEXEC, 0);
}

Reader *archive_join(Reader *reader) {
  int descriptor = temporary_open();
  ArchiveVisitor visitor = {.create = append_to, .context = &descriptor};
  Reader *joined = NULL;
  if (descriptor >= 0 ? archive_extract(reader, &visitor) : refuse_writing(reader))
    joined = reader_open_descriptor(descriptor, reader_name(reader), reader_error(reader));
  if (joined && visitor.was_cut)
    reader_mark_cut(joined);
  if (descriptor >= 0)
    close(descriptor);
  reader_close(reader);
  return joined;
}
