#include "base/array.h"

#include <string.h>

bool array_grow(void *items_address, size_t *capacity, size_t count, size_t extra,
                size_t item_size) {
  size_t most = SIZE_MAX / 2 / item_size;
  if (extra > most || count > most - extra)
    return false;
  size_t wanted = *capacity + *capacity / 2 + 8;
  if (wanted < count + extra)
    wanted = count + extra;
  void *items;
  memcpy(&items, items_address, sizeof items);
  items = realloc(items, wanted * item_size);
  if (!items)
    return false;
  memcpy(items_address, &items, sizeof items);
  *capacity = wanted;
  return true;
}

bool bytes_append(Bytes *bytes, const void *data, size_t size) {
  if (size == 0)
    return true;
  if (!array_reserve(bytes, size))
    return false;
  memcpy(bytes->items + bytes->count, data, size);
  bytes->count += size;
  return true;
}
