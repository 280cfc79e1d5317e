#include "sources/jfr/records.h"

enum { WINDOW_SIZE = 128 * 1024 };

bool jfr_walk_refill(JfrWalk *walk) {
  uint64_t offset = jfr_walk_offset(walk, walk->ahead.at);
  Cursor head = walk->ahead;
  uint64_t size = jfr_varint(&head);
  uint64_t left = walk->end - offset;
  if (head.failed || size < WINDOW_SIZE)
    size = left < WINDOW_SIZE ? left : WINDOW_SIZE;
  if (size > left || size <= cursor_left(&walk->ahead))
    return false;

  Bytes *window = walk->window;
  *walk = jfr_walk(walk->source, window, offset, walk->end);
  if (!array_reserve(window, size))
    return source_no_memory(walk->source);
  window->count = reader_read_at(walk->source->reader, offset, window->items, (size_t)size);
  walk->ahead = cursor_over(window->items, window->count, true);
  return window->count == size ||
         source_fail(walk->source, offset, "the file shrank while it was being read");
}
