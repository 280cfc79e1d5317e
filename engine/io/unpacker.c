#include "io/unpacker.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>

#include "base/library.h"

/* clang-format off */
#define FUNCTIONS(F) \
  F(archive_read_new) F(archive_read_free) F(archive_read_open) F(archive_read_next_header) \
  F(archive_read_data) F(archive_error_string) F(archive_read_support_filter_xz) \
  F(archive_read_support_filter_bzip2) F(archive_read_support_filter_lz4) \
  F(archive_read_support_format_raw) F(archive_read_support_format_empty) \
  F(archive_read_support_format_tar) F(archive_read_support_format_zip_streamable) \
  F(archive_entry_filetype) F(archive_entry_hardlink) F(archive_entry_pathname) \
  F(archive_entry_mtime)
/* clang-format on */

static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
static const Library LIBARCHIVE = {"libarchive.so.13", "libarchive13", NAMES};

struct Unpacker {
  struct {
    FUNCTIONS(LIBRARY_POINTER)
  } call;
  struct archive *archive;
  UnpackerInput input;
  void *context;
  bool input_ended; /* in the latest call */
  bool failed;
};

static bool has_magic(const uint8_t *head, size_t size, size_t offset, const char *magic) {
  return size >= offset + strlen(magic) && memcmp(head + offset, magic, strlen(magic)) == 0;
}

Packing packing_of(const uint8_t *head, size_t size) {
  bool is_bzip2 = has_magic(head, size, 0, "BZh") &&
                  (has_magic(head, size, 4, "1AY&SY") || has_magic(head, size, 4, "\x17rE8P"));
  if (is_bzip2 || has_magic(head, size, 0, "\3757zXZ") || has_magic(head, size, 0, "\4\"M\30"))
    return PACKING_STREAM;
  bool is_tar = has_magic(head, size, 257, "ustar") && memchr(head, 0, 257);
  return is_tar || has_magic(head, size, 0, "PK\3\4") ? PACKING_ARCHIVE : PACKING_NONE;
}

static la_ssize_t read_input(struct archive *archive, void *context, const void **buffer) {
  (void)archive;
  Unpacker *unpacker = context;
  const uint8_t *data = NULL;
  size_t size = unpacker->input(unpacker->context, &data);
  unpacker->input_ended = size == 0;
  *buffer = data;
  return (la_ssize_t)size;
}

/* A filter that libarchive was built without would run a program instead, and says so. */
static bool choose_formats(Unpacker *unpacker, Packing packing) {
  struct archive *archive = unpacker->archive;
  if (packing == PACKING_ARCHIVE)
    return unpacker->call.archive_read_support_format_tar(archive) == ARCHIVE_OK &&
           unpacker->call.archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK;
  return unpacker->call.archive_read_support_filter_xz(archive) == ARCHIVE_OK &&
         unpacker->call.archive_read_support_filter_bzip2(archive) == ARCHIVE_OK &&
         unpacker->call.archive_read_support_filter_lz4(archive) == ARCHIVE_OK &&
         unpacker->call.archive_read_support_format_raw(archive) == ARCHIVE_OK &&
         unpacker->call.archive_read_support_format_empty(archive) == ARCHIVE_OK;
}

Unpacker *unpacker_open(Packing packing, UnpackerInput input, void *context, const char *name,
                        Error *error) {
  Unpacker *unpacker = calloc(1, sizeof *unpacker);
  if (!unpacker || !library_load(&LIBARCHIVE, &unpacker->call, name, error) ||
      !(unpacker->archive = unpacker->call.archive_read_new())) {
    error_no_memory(error);
    free(unpacker);
    return NULL;
  }
  unpacker->input = input;
  unpacker->context = context;
  unpacker->failed = !choose_formats(unpacker, packing) ||
                     unpacker->call.archive_read_open(unpacker->archive, unpacker, NULL, read_input,
                                                      NULL) < ARCHIVE_WARN;
  return unpacker;
}

void unpacker_close(Unpacker *unpacker) {
  if (unpacker)
    unpacker->call.archive_read_free(unpacker->archive);
  free(unpacker);
}

bool unpacker_next(Unpacker *unpacker, Member *member) {
  while (!unpacker->failed) {
    struct archive_entry *entry;
    unpacker->input_ended = false;
    int status = unpacker->call.archive_read_next_header(unpacker->archive, &entry);
    /* A warning is about a name that the locale cannot spell. */
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      unpacker->failed = status != ARCHIVE_EOF;
      return false;
    }
    if (unpacker->call.archive_entry_filetype(entry) == AE_IFREG &&
        !unpacker->call.archive_entry_hardlink(entry)) {
      const char *path = unpacker->call.archive_entry_pathname(entry);
      *member = (Member){path ? path : "", unpacker->call.archive_entry_mtime(entry)};
      return true;
    }
  }
  return false;
}

size_t unpacker_read(Unpacker *unpacker, void *into, size_t room) {
  if (unpacker->failed)
    return 0;
  unpacker->input_ended = false;
  la_ssize_t size = unpacker->call.archive_read_data(unpacker->archive, into, room);
  unpacker->failed = size < 0;
  return size < 0 ? 0 : (size_t)size;
}

const char *unpacker_failure(const Unpacker *unpacker) {
  if (!unpacker->failed)
    return NULL;
  const char *message = unpacker->call.archive_error_string(unpacker->archive);
  return message ? message : "it is damaged";
}

bool unpacker_was_cut(const Unpacker *unpacker) {
  return unpacker->failed && unpacker->input_ended;
}
