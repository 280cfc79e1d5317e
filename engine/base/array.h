/* Growable arrays. A zeroed one is empty; those that can grow return false without memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define ARRAY(type)                                                                                \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count;                                                                                  \
    size_t capacity;                                                                               \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for `extra` more items. */
#define array_reserve(array, extra)                                                                \
  ((size_t)(extra) <= (array)->capacity - (array)->count ||                                        \
   array_grow(&(array)->items, &(array)->capacity, (array)->count, (extra),                        \
              sizeof *(array)->items))

#define array_push(array, ...)                                                                     \
  (array_reserve(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#define array_free(array)                                                                          \
  (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

bool array_grow(void *items_address, size_t *capacity, size_t count, size_t extra,
                size_t item_size);

typedef ARRAY(uint8_t) Bytes;

bool bytes_append(Bytes *bytes, const void *data, size_t size);
