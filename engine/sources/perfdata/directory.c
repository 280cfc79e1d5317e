#include "sources/perfdata/directory.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "core/recording.h"

#define PREFIX "data."

static int is_data_file(const struct dirent *entry) {
  if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
    return false;
  const char *number = entry->d_name + strlen(PREFIX);
  return *number && !number[strspn(number, "0123456789")];
}

static bool add_file(Source *source, PerfScanner *scanner, const char *directory,
                     const char *name) {
  char path[PATH_MAX + NAME_MAX + 1];
  snprintf(path, sizeof path, "%s%s", directory, name);
  PerfInput input = {.reader = source_open_sibling(source, path), .end = PERFDATA_OPEN_END};
  if (!input.reader)
    return false;
  input.descriptor = perfdata_plain_descriptor(input.reader);
  input.sibling = intern_string(&source->recording->strings, name);
  return (input.sibling && array_push(&scanner->inputs, input)) || source_no_memory(source);
}

bool perfdata_open_directory(Source *source, PerfScanner *scanner) {
  const char *slash = strrchr(source->file, '/');
  char directory[PATH_MAX] = "./";
  if (slash)
    snprintf(directory, sizeof directory, "%.*s", (int)(slash + 1 - source->file), source->file);
  struct dirent **entries = NULL;
  int count = scandir(directory, &entries, is_data_file, versionsort);
  if (count < 0 && errno == ENOMEM)
    return source_no_memory(source);
  bool opened =
      count > 0 ||
      source_fail(source, 0,
                  "its samples are in data.N files, and none is beside it; give the whole "
                  "directory that `perf record --threads` wrote");
  if (count > PERFDATA_FILE_LIMIT)
    opened = source_fail(source, 0, "it has more data.N files than the limit of %d",
                         PERFDATA_FILE_LIMIT);
  if (opened && strtol(entries[count - 1]->d_name + strlen(PREFIX), NULL, 10) != count - 1) {
    source->truncated = true;
    source_warn(source, "some of its data.N files are missing, and their samples with them");
  }
  for (int i = 0; i < count; i++) {
    opened = opened && add_file(source, scanner, directory, entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
  return opened;
}
