/* The files into which a log was rotated: NAME.0, NAME.1.gz, NAME.2.current, NAME-20240501. */
#pragma once

#include <sys/stat.h>

#include "core/source.h"
#include "sources/text/log_file.h"

typedef struct RotatedFile {
  const char *path;
  const char *name;      /* what messages call it */
  int64_t number;        /* in its name; -1 for the file being written */
  bool starts_with_zero; /* as the first of a JVM's ring does: NAME.0, or OpenJ9's NAME.001 */
  bool is_packed;
  struct stat status;
  double position; /* how far into the log it begins, or NAN */
  FileForm form;
} RotatedFile;

typedef ARRAY(RotatedFile) RotatedFiles;

/* The names in a directory, which are kept so that reading each of many files in it does not list
 * it again. A zeroed one has none. */
typedef struct DirectoryCache {
  struct stat status;
  bool is_reusable;
  ARRAY(const char *) names; /* sorted */
  Arena texts;
} DirectoryCache;

void directory_cache_free(DirectoryCache *cache);

/* Lists the set of which the source's file is the one being written, that one too if it exists. A
 * numbered file stands for its set only if its whole directory is being read, or in JDK 8's scheme,
 * where none has the bare name. False without memory. */
bool rotation_list(const Source *source, DirectoryCache *cache, RotatedFiles *files);

/* Oldest first, by their positions. */
void rotation_order(RotatedFiles *files);

bool rotation_written_after(const struct stat *file, const struct stat *other);

static inline bool rotation_same_file(const struct stat *file, const struct stat *other) {
  return file->st_dev == other->st_dev && file->st_ino == other->st_ino;
}
