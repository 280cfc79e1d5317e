/* Symbols that come as lines of text: the kernel's, and those that a JIT compiler leaves for perf.
 */
#pragma once

#include "symbols/files.h"

/* A zeroed Kallsyms is not read yet. */
typedef struct Kallsyms {
  bool read;
  bool readable;
  SymbolTable table;
  uint64_t text; /* the address of _text, which changes with each boot */
  BuildId build_id;
  Interner modules;
  Map module_starts; /* one of `modules` -> its lowest address */
} Kallsyms;

/* Both return false without memory. */
bool kallsyms_read(Recording *recording, Kallsyms *kallsyms);
/* Sets `table` if the process has left a map. */
bool perf_map_read(Recording *recording, int32_t pid, FileTables *tables, SymbolTable **table);

void kallsyms_free(Kallsyms *kallsyms);

/* Whether the listing describes a module's kernel, and what to add to its addresses. */
bool kallsyms_fit(Recording *recording, const Kallsyms *kallsyms, const Module *module,
                  uint64_t *shift);
