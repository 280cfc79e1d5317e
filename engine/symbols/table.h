/* Address ranges with names. A zeroed SymbolTable is empty. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

typedef struct Symbol {
  uint64_t start;
  uint64_t end;
  const char *name;
  uint32_t rank;   /* of those that hold an address, the highest is taken */
  bool open_ended; /* its size is unknown: it ends at the next symbol, or at `end` */
  bool presented;  /* `name` is demangled and interned */
} Symbol;

/* From `start` to the next one's. */
typedef struct SymbolRange {
  uint64_t start;
  Symbol *symbol; /* NULL in a gap */
} SymbolRange;

typedef struct SymbolTable {
  ARRAY(Symbol) symbols;
  ARRAY(SymbolRange) ranges;
  bool sealed;
  Arena names;
} SymbolTable;

/* Copies the first `name_size` bytes of the name. False without memory. */
bool symbol_table_add(SymbolTable *table, Symbol symbol, size_t name_size);
/* Call it after the last add. False without memory. */
bool symbol_table_seal(SymbolTable *table);
Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);
void symbol_table_free(SymbolTable *table);

/* Among aliases, prefers the name that programs call: strong, global, and not an internal _name. */
uint32_t symbol_alias_rank(const char *name, bool global, bool weak);
