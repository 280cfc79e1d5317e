/* Opening the files that a trace names, which may be anything. */
#pragma once

#include <limits.h>

#include "core/recording.h"
#include "symbols/table.h"

typedef struct SymbolFile {
  int descriptor;
  FileIdentity identity;
  char path[PATH_MAX];
} SymbolFile;

/* Opens the formatted path if it is a regular file that is not empty: never a device, a FIFO or
 * one of the kernel's own files. */
bool symbol_file_open(SymbolFile *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* A table for each file, by however many paths a trace names it. A zeroed FileTables is empty. */
typedef struct FileTables {
  Interner by_identity;
  ARRAY(SymbolTable *) all;
} FileTables;

/* The file's table, NULL without memory. Closes the file unless the table is still to be filled. */
SymbolTable *file_tables_get(FileTables *tables, const SymbolFile *file);
void file_tables_free(FileTables *tables);

/* What comes before an absolute path: the directory of --symfs, or "". */
static inline const char *symbol_root(const Recording *recording) {
  return recording->symfs ? recording->symfs : "";
}

/* Build ids of up to 64 bytes, in hex. */
typedef char BuildId[129];

/* Writes "" for an id that is too long. */
void build_id_spell(BuildId hex, const void *bytes, size_t size);
/* Old versions of perf pad a short id with zeros, and all cut a long one to 20 bytes. */
bool build_id_matches(const char *recorded, const char *actual);
