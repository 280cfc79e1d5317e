#include "symbols/table.h"

#include <string.h>

#include "base/heap.h"

bool symbol_table_add(SymbolTable *table, Symbol symbol, size_t name_size) {
  symbol.name = arena_copy(&table->names, symbol.name, name_size);
  return symbol.name && array_push(&table->symbols, symbol);
}

static int by_start(const void *left, const void *right) {
  const Symbol *a = left;
  const Symbol *b = right;
  return a->start == b->start ? strcmp(b->name, a->name) : a->start < b->start ? -1 : 1;
}

static Symbol *top_of(const TimeHeap *heap) {
  return heap->count ? heap->items[0].run : NULL;
}

/* Settles overlaps once, so that no lookup has to go through them. */
static bool divide_into_ranges(SymbolTable *table) {
  Symbol *symbols = table->symbols.items;
  size_t count = table->symbols.count, next = 0;
  TimeHeap begun = {0}; /* the highest rank first, and of those the latest */
  bool done = true;
  while (done && (next < count || begun.count)) {
    bool top_ends = next == count || (begun.count && top_of(&begun)->end < symbols[next].start);
    uint64_t at = top_ends ? top_of(&begun)->end : symbols[next].start;
    for (; done && next < count && symbols[next].start == at; next++)
      done = time_heap_push(
          &begun, (TimeHeapItem){-(int64_t)symbols[next].rank, count - next, &symbols[next]});
    while (begun.count && top_of(&begun)->end <= at)
      time_heap_pop(&begun);
    done = done && array_push(&table->ranges, (SymbolRange){at, top_of(&begun)});
  }
  array_free(&begun);
  return done;
}

bool symbol_table_seal(SymbolTable *table) {
  Symbol *symbols = table->symbols.items;
  size_t count = table->symbols.count;
  if (count)
    qsort(symbols, count, sizeof *symbols, by_start);
  for (size_t i = 0, next = 0; i < count; i++) {
    while (next < count && symbols[next].start <= symbols[i].start)
      next++;
    if (symbols[i].open_ended && next < count && symbols[next].start < symbols[i].end)
      symbols[i].end = symbols[next].start;
  }
  table->sealed = true;
  return divide_into_ranges(table);
}

Symbol *symbol_table_find(const SymbolTable *table, uint64_t address) {
  const SymbolRange *ranges = table->ranges.items;
  size_t low = 0;
  for (size_t high = table->ranges.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (ranges[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? ranges[low - 1].symbol : NULL;
}

void symbol_table_free(SymbolTable *table) {
  array_free(&table->symbols);
  array_free(&table->ranges);
  arena_free(&table->names);
}

uint32_t symbol_alias_rank(const char *name, bool global, bool weak) {
  enum { MOST_UNDERSCORES = 3 };
  size_t underscores = strspn(name, "_");
  uint32_t plainness =
      underscores < MOST_UNDERSCORES ? MOST_UNDERSCORES - (uint32_t)underscores : 0;
  return (weak ? 0u : global ? 2u : 1u) * (MOST_UNDERSCORES + 1) + plainness;
}
