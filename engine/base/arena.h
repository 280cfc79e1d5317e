/* Memory that is freed all at once. A zeroed Arena is empty. */
#pragma once

#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

typedef struct Arena {
  ArenaBlock *blocks;
  size_t used; /* of the newest block */
  size_t size; /* of all blocks */
} Arena;

/* Zeroed and aligned to 8, or NULL. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
/* A copy followed by a NUL, or NULL. */
void *arena_copy(Arena *arena, const void *data, size_t size);
/* Forgets all allocations and keeps one block for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
