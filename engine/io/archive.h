/* The files in a zip or tar archive. The reader has already undone any compression around it. */
#pragma once

#include "io/reader.h"

enum { ARCHIVE_MEMBER_LIMIT = 10000 };

/* Whether the unread bytes are an archive. */
bool archive_is_next(Reader *reader);

typedef struct ArchiveVisitor {
  /* Gives the descriptor to write a member to, which is closed afterwards; -1 with errno set. */
  int (*create)(void *context, const char *path);
  void *context;
  uint64_t written; /* in all, which the limit on expansion counts */
  bool was_cut;     /* the archive ends too soon; what came before is written */
} ArchiveVisitor;

/* Takes the reader over, and gives one for the archive's files end to end. NULL with its error set.
 */
Reader *archive_join(Reader *reader);

/* Writes out each regular file. False with the reader's error set. */
bool archive_extract(Reader *reader, ArchiveVisitor *visitor);
