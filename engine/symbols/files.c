#include "symbols/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_plain(const struct stat *status) {
  return S_ISREG(status->st_mode) && status->st_size > 0;
}

bool symbol_file_open(SymbolFile *file, const char *format, ...) {
  va_list args;
  va_start(args, format);
  int length = vsnprintf(file->path, sizeof file->path, format, args);
  va_end(args);
  /* Merely opening a device can have effects, so look first; then again, in case it changed. */
  struct stat status;
  if (length < 0 || length >= PATH_MAX || stat(file->path, &status) != 0 || !is_plain(&status))
    return false;
  file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (file->descriptor < 0)
    return false;
  if (fstat(file->descriptor, &status) == 0 && is_plain(&status))
    return true;
  close(file->descriptor);
  return false;
}

void build_id_spell(BuildId hex, const void *bytes, size_t size) {
  hex[0] = '\0';
  for (size_t i = 0; size < sizeof(BuildId) / 2 + 1 && i < size; i++)
    snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

bool build_id_matches(const char *recorded, const char *actual) {
  enum { PERF_DIGITS = 40 };
  size_t length = strnlen(actual, strlen(recorded) == PERF_DIGITS ? PERF_DIGITS : sizeof(BuildId));
  return length && strncmp(recorded, actual, length) == 0 &&
         !recorded[length + strspn(recorded + length, "0")];
}
