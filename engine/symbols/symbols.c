#include "symbols/symbols.h"

#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/listings.h"

typedef struct ModuleSymbols {
  SymbolTable *table; /* NULL if none was found */
  uint64_t shift;     /* from a frame's offset to the table's addresses */
} ModuleSymbols;

struct Symbols {
  Map by_module;
  FileTables tables;
  Kallsyms kallsyms;
  Libdw libdw;
};

static void symbols_free(Symbols *symbols) {
  if (!symbols)
    return;
  file_tables_free(&symbols->tables);
  map_free(&symbols->by_module);
  kallsyms_free(&symbols->kallsyms);
  free(symbols);
}

static bool read_module(Recording *recording, const Module *module, ModuleSymbols *found) {
  Symbols *symbols = recording->symbols;
  if (module->kind == MODULE_KERNEL) {
    if (!kallsyms_read(recording, &symbols->kallsyms))
      return false;
    if (kallsyms_fit(recording, &symbols->kallsyms, module, &found->shift))
      found->table = &symbols->kallsyms.table;
    return true;
  }
  if (module->kind == MODULE_FILE && !libdw_load(&symbols->libdw)) {
    recording_warn(recording, "frames have no names, as libdw is not installed (package libdw1)");
    return true;
  }
  return module->kind == MODULE_JIT
             ? perf_map_read(recording, module->pid, &symbols->tables, &found->table)
             : binary_read_symbols(recording, &symbols->libdw, module, &symbols->tables,
                                   &found->table);
}

static const ModuleSymbols *symbols_of(Recording *recording, const Module *module) {
  if (!recording->symbols)
    recording->symbols = calloc(1, sizeof *recording->symbols);
  recording->free_symbols = symbols_free;
  if (!recording->symbols)
    return NULL;
  Map *by_module = &recording->symbols->by_module;
  ModuleSymbols *found = map_get_pointer(by_module, (uintptr_t)module);
  if (found)
    return found;
  found = arena_alloc(&recording->arena, 1, sizeof *found);
  if (!found || !map_put_pointer(by_module, (uintptr_t)module, found))
    return NULL;
  return read_module(recording, module, found) ? found : NULL;
}

static const char *present(Interner *strings, const char *name) {
  Demangled demangled;
  return demangle(name, &demangled) ? intern(strings, demangled.text, demangled.size)
                                    : intern_string(strings, name);
}

const char *symbols_name(Recording *recording, const Frame *frame) {
  const Module *module = frame->module;
  if (frame->name || !module || !module->path || module->kind == MODULE_NAMED)
    return frame->name;
  const ModuleSymbols *found = symbols_of(recording, module);
  if (!found) {
    error_no_memory(&recording->error);
    return NULL;
  }
  Symbol *symbol =
      found->table ? symbol_table_find(found->table, frame->offset + found->shift) : NULL;
  if (symbol && !symbol->presented) {
    const char *name = present(&recording->strings, symbol->name);
    if (!name) {
      error_no_memory(&recording->error);
      return NULL;
    }
    symbol->name = name;
    symbol->presented = true;
  }
  return symbol ? symbol->name : NULL;
}
