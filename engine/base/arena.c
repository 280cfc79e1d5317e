#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/sanitizer.h"

/* A sanitizer must see each object on its own. */
enum { BLOCK_SIZE = IS_SANITIZED ? 0 : 32 * 1024 };

struct ArenaBlock {
  ArenaBlock *older;
  size_t size;
  uint64_t bytes[];
};

static void *take(Arena *arena, size_t size) {
  if (size > SIZE_MAX / 2)
    return NULL;
  size = (size + 7) & ~(size_t)7;
  if (!arena->blocks || size > arena->blocks->size - arena->used) {
    size_t block_size = size > BLOCK_SIZE ? size : BLOCK_SIZE;
    ArenaBlock *block = malloc(sizeof *block + block_size);
    if (!block)
      return NULL;
    block->older = arena->blocks;
    block->size = block_size;
    arena->blocks = block;
    arena->used = 0;
    arena->size += block_size;
  }
  void *memory = (char *)arena->blocks->bytes + arena->used;
  arena->used += size;
  return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  size_t total;
  if (__builtin_mul_overflow(count, size, &total))
    return NULL;
  void *memory = take(arena, total);
  return memory ? memset(memory, 0, total) : NULL;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
  char *copy = size < SIZE_MAX ? take(arena, size + 1) : NULL;
  if (!copy)
    return NULL;
  if (size)
    memcpy(copy, data, size);
  copy[size] = '\0';
  return copy;
}

void arena_reset(Arena *arena) {
  while (arena->blocks && arena->blocks->older) {
    ArenaBlock *older = arena->blocks->older;
    arena->blocks->older = older->older;
    arena->size -= older->size;
    free(older);
  }
  arena->used = 0;
}

void arena_free(Arena *arena) {
  arena_reset(arena);
  free(arena->blocks);
  *arena = (Arena){0};
}
