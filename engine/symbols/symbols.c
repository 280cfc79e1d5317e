#include "symbols/symbols.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "symbols/binary.h"
#include "symbols/listings.h"

typedef struct ModuleSymbols {
  SymbolTable own;
  const SymbolTable *table; /* its own, or the kernel's */
  uint64_t shift;           /* from a frame's offset to the table's addresses */
} ModuleSymbols;

struct Symbols {
  Map by_module;
  Kallsyms kallsyms;
  Libdw libdw;
};

static bool read_module(Recording *recording, const Module *module, ModuleSymbols *found) {
  Symbols *symbols = recording->symbols;
  found->table = &found->own;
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
  bool done = module->kind == MODULE_JIT
                  ? perf_map_read(recording, module->pid, &found->own)
                  : binary_read_symbols(recording, &symbols->libdw, module, &found->own);
  symbol_table_seal(&found->own);
  return done;
}

static const ModuleSymbols *symbols_of(Recording *recording, const Module *module) {
  if (!recording->symbols)
    recording->symbols = calloc(1, sizeof *recording->symbols);
  if (!recording->symbols)
    return NULL;
  Map *by_module = &recording->symbols->by_module;
  ModuleSymbols *found = map_get_pointer(by_module, (uintptr_t)module);
  if (found)
    return found;
  found = calloc(1, sizeof *found);
  if (!found || !map_put_pointer(by_module, (uintptr_t)module, found)) {
    free(found);
    return NULL;
  }
  return read_module(recording, module, found) ? found : NULL;
}

typedef struct Demangled {
  char text[4096];
  size_t size;
} Demangled;

static void collect(const char *piece, size_t size, void *context) {
  Demangled *name = context;
  size_t room = sizeof name->text - name->size;
  memcpy(name->text + name->size, piece, size < room ? size : room);
  name->size += size < room ? size : room;
}

/* Without parameter lists, as perf prints them. */
static const char *present(Interner *strings, const char *name) {
  Demangled demangled = {.size = 0};
  if (cplus_demangle_v3_callback(name, DMGL_NO_OPTS, collect, &demangled))
    return intern(strings, demangled.text, demangled.size);
  return intern_string(strings, name);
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
  Symbol *symbol = symbol_table_find(found->table, frame->offset + found->shift);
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

void symbols_free(Symbols *symbols) {
  if (!symbols)
    return;
  for (size_t i = 0; i < symbols->by_module.capacity; i++) {
    ModuleSymbols *found = (void *)(uintptr_t)symbols->by_module.slots[i].value;
    if (found)
      symbol_table_free(&found->own);
    free(found);
  }
  map_free(&symbols->by_module);
  kallsyms_free(&symbols->kallsyms);
  libdw_unload(&symbols->libdw);
  free(symbols);
}
