/* Opens the files of a recording and finds the format of each. */
#include <string.h>
#include <sys/stat.h>

#include "core/recording.h"

static bool go_on(void *recording) {
  return recording_goes_on(recording);
}

static FileIdentity identity_of(const struct stat *status) {
  return (FileIdentity){status->st_dev, status->st_ino};
}

static bool is_open(const Recording *recording, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return false;
  FileIdentity identity = identity_of(&status);
  for (size_t i = 0; i < recording->open_files.count; i++)
    if (memcmp(&recording->open_files.items[i], &identity, sizeof identity) == 0)
      return true;
  return false;
}

Reader *recording_open_reader(Recording *recording, const char *path, const char *name) {
  if (!array_reserve(&recording->open_files, 1)) {
    error_no_memory(&recording->error);
    return NULL;
  }
  Reader *reader = reader_open(path, name, &recording->error);
  if (!reader)
    return NULL;
  struct stat status;
  if (fstat(reader_descriptor(reader), &status) == 0)
    recording->open_files.items[recording->open_files.count++] = identity_of(&status);
  reader_supervise(reader, go_on, recording);
  if (recording->follow)
    reader_follow(reader);
  return reader;
}

static const SourceFormat *detect(Source *source) {
  for (const SourceFormat *const *format = source->recording->components->formats; *format;
       format++) {
    const uint8_t *head;
    size_t size = reader_peek(source->reader, SOURCE_HEAD_SIZE, &head);
    if (error_failed(&source->recording->error))
      break;
    if ((*format)->detect(source, head, size < SOURCE_HEAD_SIZE ? size : SOURCE_HEAD_SIZE))
      return *format;
  }
  return NULL;
}

OpenResult recording_open_file(Recording *recording, const char *path, const char *name,
                               bool in_directory) {
  if (is_open(recording, path))
    return OPEN_ALREADY;
  size_t files_before = recording->open_files.count;
  Source *source = source_new(recording, name);
  if (!source || !(source->reader = recording_open_reader(recording, path, name)))
    return OPEN_FAILED;
  source->in_directory = in_directory;
  source->file = intern_string(&recording->strings, path);
  if (!source->file) {
    source_no_memory(source);
    return OPEN_FAILED;
  }
  const uint8_t *head;
  size_t size = reader_peek(source->reader, sizeof recording->foreign_head, &head);
  recording->foreign_size =
      size < sizeof recording->foreign_head ? size : sizeof recording->foreign_head;
  memcpy(recording->foreign_head, head, recording->foreign_size);
  source->format = detect(source);
  if (error_failed(&recording->error))
    return OPEN_FAILED;
  if (!source->format) {
    /* It may yet turn out to be a part of a log. */
    recording->open_files.count = files_before;
    source_free(source);
    recording->sources.count--;
    return OPEN_FOREIGN;
  }
  if (!source->kind)
    source->kind = source->format->kind;
  source->step = SOURCE_IDLE;
  return source->format->open(source) && !error_failed(&recording->error) ? OPEN_DONE : OPEN_FAILED;
}
