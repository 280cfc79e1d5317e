/* The files into which a log was rotated: NAME.0, NAME.1.gz, NAME.2.current, NAME-20240501. */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/array.h"

typedef struct RotatedFile {
  const char *path;
  int64_t number; /* in its name; -1 for the file being written */
  struct stat status;
  double position; /* how far into the log it begins */
} RotatedFile;

typedef ARRAY(RotatedFile) RotatedFiles;

/* Lists the set of which `path` is the file being written, that one too if it exists. A numbered
 * file stands for its set only in JDK 8's scheme, where none has the bare name. False without
 * memory. */
bool rotation_list(const char *path, Arena *paths, RotatedFiles *files);

/* Oldest first, by their positions. */
void rotation_order(RotatedFiles *files);

bool rotation_written_after(const struct stat *file, const struct stat *other);

static inline bool rotation_same_file(const struct stat *file, const struct stat *other) {
  return file->st_dev == other->st_dev && file->st_ino == other->st_ino;
}
