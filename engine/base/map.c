#include "base/map.h"

#include <stdlib.h>
#include <string.h>

uint64_t hash_bytes(const void *data, size_t size) {
  const uint8_t *bytes = data;
  static const char seed;
  uint64_t hash = hash_mix((uintptr_t)&seed ^ size);
  uint64_t word;
  for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    hash = hash_mix(hash ^ word) + 1;
  }
  /* The rest is read in pieces that may overlap. With its size, they tell it from any other. */
  word = 0;
  if (size >= sizeof(uint32_t)) {
    uint32_t first, last;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + size - sizeof last, sizeof last);
    word = (uint64_t)first << 32 | last;
  } else if (size) {
    word = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size / 2] << 8 | bytes[size - 1];
  }
  return hash_mix(hash ^ word);
}

static bool grow(Map *map) {
  Map larger = {.capacity = map->capacity ? map->capacity * 2 : 8, .count = map->count};
  larger.slots = calloc(larger.capacity, sizeof *larger.slots);
  if (!larger.slots)
    return false;
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].value)
      *map_slot(&larger, map->slots[i].key) = map->slots[i];
  free(map->slots);
  *map = larger;
  return true;
}

bool map_put(Map *map, uint64_t key, uint64_t value) {
  if (map->count * 2 >= map->capacity && !grow(map))
    return false;
  MapSlot *slot = map_slot(map, key);
  map->count += !slot->value;
  *slot = (MapSlot){key, value};
  return true;
}

void map_remove(Map *map, uint64_t key) {
  if (!map_get(map, key))
    return;
  size_t mask = map->capacity - 1;
  size_t hole = (size_t)(map_slot(map, key) - map->slots);
  /* Later entries of the run move up, so that no probe meets a free slot too early. */
  for (size_t next = (hole + 1) & mask; map->slots[next].value; next = (next + 1) & mask) {
    size_t home = map_home(map, map->slots[next].key);
    if (((next - home) & mask) >= ((next - hole) & mask)) {
      map->slots[hole] = map->slots[next];
      hole = next;
    }
  }
  map->slots[hole].value = 0;
  map->count--;
}

void map_clear(Map *map) {
  enum { SPARSE = 64 };
  /* Wiping must not cost far more than filling did. */
  if (map->count && map->count < map->capacity / SPARSE)
    map_free(map);
  if (map->count)
    memset(map->slots, 0, map->capacity * sizeof *map->slots);
  map->count = 0;
}

void map_free(Map *map) {
  free(map->slots);
  *map = (Map){0};
}
