/* A hash map from 64-bit keys to non-zero 64-bit values or pointers. A zeroed Map is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct MapSlot {
  uint64_t key;
  uint64_t value; /* 0: the slot is free */
} MapSlot;

/* To visit every entry, walk slots[0..capacity) and skip the free ones. Their order differs
 * from run to run. */
typedef struct Map {
  MapSlot *slots;
  size_t capacity; /* a power of two */
  size_t count;
} Map;

static inline uint64_t hash_mix(uint64_t bits) {
  __extension__ unsigned __int128 product = (unsigned __int128)bits * 0x9e3779b97f4a7c15u;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Differs from process to process. */
uint64_t hash_bytes(const void *data, size_t size);

/* The address is the seed, so that no file can choose keys that all collide. */
static inline size_t map_home(const Map *map, uint64_t key) {
  return (size_t)hash_mix(key ^ (uintptr_t)map->slots) & (map->capacity - 1);
}

/* The key's slot, or the free one where it would go. The map must have slots. */
static inline MapSlot *map_slot(const Map *map, uint64_t key) {
  size_t mask = map->capacity - 1;
  size_t index = map_home(map, key);
  while (map->slots[index].value && map->slots[index].key != key)
    index = (index + 1) & mask;
  return &map->slots[index];
}

/* 0 when the key is absent. */
static inline uint64_t map_get(const Map *map, uint64_t key) {
  return map->count ? map_slot(map, key)->value : 0;
}

static inline void *map_get_pointer(const Map *map, uint64_t key) {
  return (void *)(uintptr_t)map_get(map, key);
}

static inline size_t map_size(const Map *map) {
  return map->capacity * sizeof *map->slots;
}

bool map_put(Map *map, uint64_t key, uint64_t value);

static inline bool map_put_pointer(Map *map, uint64_t key, const void *value) {
  return map_put(map, key, (uintptr_t)value);
}

void map_remove(Map *map, uint64_t key);
void map_clear(Map *map);
void map_free(Map *map);
