#include "symbols/table.h"

#include <string.h>

bool symbol_table_add(SymbolTable *table, Symbol symbol, size_t name_size) {
  symbol.name = arena_copy(&table->names, symbol.name, name_size);
  return symbol.name && array_push(&table->symbols, symbol);
}

static int by_start(const void *left, const void *right) {
  const Symbol *a = left;
  const Symbol *b = right;
  return a->start == b->start ? strcmp(b->name, a->name) : a->start < b->start ? -1 : 1;
}

void symbol_table_seal(SymbolTable *table) {
  Symbol *symbols = table->symbols.items;
  size_t count = table->symbols.count;
  if (count)
    qsort(symbols, count, sizeof *symbols, by_start);
  uint64_t reach = 0;
  for (size_t i = 0, next = 0; i < count; i++) {
    while (next < count && symbols[next].start <= symbols[i].start)
      next++;
    if (symbols[i].open_ended && next < count && symbols[next].start < symbols[i].end)
      symbols[i].end = symbols[next].start;
    if (symbols[i].end > reach)
      reach = symbols[i].end;
    symbols[i].reach = reach;
  }
}

Symbol *symbol_table_find(const SymbolTable *table, uint64_t address) {
  Symbol *symbols = table->symbols.items;
  size_t low = 0;
  for (size_t high = table->symbols.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (symbols[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  Symbol *best = NULL;
  for (; low && symbols[low - 1].reach > address; low--) {
    Symbol *symbol = &symbols[low - 1];
    if (symbol->end > address && (!best || symbol->rank > best->rank))
      best = symbol;
  }
  return best;
}

void symbol_table_free(SymbolTable *table) {
  array_free(&table->symbols);
  arena_free(&table->names);
}

uint32_t symbol_alias_rank(const char *name, bool global, bool weak) {
  enum { MOST_UNDERSCORES = 3 };
  size_t underscores = strspn(name, "_");
  uint32_t plainness =
      underscores < MOST_UNDERSCORES ? MOST_UNDERSCORES - (uint32_t)underscores : 0;
  return (weak ? 0u : global ? 2u : 1u) * (MOST_UNDERSCORES + 1) + plainness;
}
