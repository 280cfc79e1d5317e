#include "sources/nettrace/ranges.h"

static int by_place(const void *a, const void *b) {
  const NetRange *first = a;
  const NetRange *second = b;
  if (first->pid != second->pid)
    return first->pid > second->pid ? 1 : -1;
  return (first->start > second->start) - (first->start < second->start);
}

void nettrace_ranges_sort(NetRanges *ranges) {
  if (ranges->count)
    qsort(ranges->items, ranges->count, sizeof *ranges->items, by_place);
}

const NetRange *nettrace_range_at(const NetRanges *ranges, int32_t pid, uint64_t address) {
  const NetRange wanted = {.pid = pid, .start = address};
  size_t low = 0;
  size_t high = ranges->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (by_place(&ranges->items[middle], &wanted) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  const NetRange *range = low ? &ranges->items[low - 1] : NULL;
  return range && range->pid == pid && address - range->start < range->size ? range : NULL;
}
