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
  if (fstat(file->descriptor, &status) == 0 && is_plain(&status)) {
    file->identity = (FileIdentity){status.st_dev, status.st_ino};
    return true;
  }
  close(file->descriptor);
  return false;
}

SymbolTable *file_tables_get(FileTables *tables, const SymbolFile *file) {
  const char *known = intern(&tables->by_identity, &file->identity, sizeof file->identity);
  SymbolTable *table = known ? *interned_attachment(known) : NULL;
  if (known && !table) {
    SymbolTable *fresh = arena_alloc(&tables->by_identity.arena, 1, sizeof *fresh);
    if (fresh && array_push(&tables->all, fresh))
      *interned_attachment(known) = table = fresh;
  }
  if (!table || table->sealed)
    close(file->descriptor);
  return table;
}

void file_tables_free(FileTables *tables) {
  for (size_t i = 0; i < tables->all.count; i++)
    symbol_table_free(tables->all.items[i]);
  array_free(&tables->all);
  interner_free(&tables->by_identity);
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
