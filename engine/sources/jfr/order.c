#include "sources/jfr/order.h"

static size_t end_of_run(const JfrEntries *entries, size_t start) {
  size_t end = start < entries->count ? start + 1 : start;
  while (end < entries->count && entries->items[end - 1].time <= entries->items[end].time)
    end++;
  return end;
}

static void merge(const JfrEntry *from, size_t start, size_t middle, size_t end, JfrEntry *to) {
  for (size_t left = start, right = middle, next = start; next < end; next++) {
    bool take_left = right == end || (left < middle && from[left].time <= from[right].time);
    to[next] = from[take_left ? left++ : right++];
  }
}

/* A thread writes the events of a pause together, in no order. Moving each back by a few places at
 * most joins thousands of short runs into one. */
static void join_runs(JfrEntries *entries) {
  enum { REACH = 32 };
  JfrEntry *items = entries->items;
  for (size_t next = 1, run = 0; next < entries->count; next++) {
    JfrEntry entry = items[next];
    if (next - run > REACH && entry.time < items[next - REACH].time) {
      run = next;
      continue;
    }
    size_t place = next;
    for (; place > run && entry.time < items[place - 1].time; place--)
      items[place] = items[place - 1];
    items[place] = entry;
  }
}

bool jfr_order(JfrEntries *entries, JfrEntries *spare) {
  join_runs(entries);
  while (end_of_run(entries, 0) < entries->count) {
    spare->count = 0;
    if (!array_reserve(spare, entries->count))
      return false;
    for (size_t start = 0; start < entries->count; start = spare->count) {
      size_t middle = end_of_run(entries, start);
      spare->count = end_of_run(entries, middle);
      merge(entries->items, start, middle, spare->count, spare->items);
    }
    JfrEntries merged = *spare;
    *spare = *entries;
    *entries = merged;
  }
  return true;
}
