#include "sources/jfr/records.h"

#include <errno.h>
#include <unistd.h>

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
  window->count = 0;
  walk->window_offset = offset;
  walk->ahead = cursor_over(NULL, 0, true);
  if (!array_reserve(window, size))
    return jfr_fault(walk->fault, JFR_NO_MEMORY, offset, NULL);
  for (size_t done = 0; done < size;) {
    ssize_t got =
        pread(walk->descriptor, window->items + done, (size_t)size - done, (off_t)(offset + done));
    if (got == 0 || (got < 0 && errno != EINTR))
      return jfr_fault(walk->fault, JFR_UNREADABLE, offset + done, NULL);
    done += got > 0 ? (size_t)got : 0;
  }
  window->count = (size_t)size;
  walk->ahead = cursor_over(window->items, window->count, true);
  return true;
}
