#include "sources/perfdata/pool.h"

#include <sys/mman.h>

#include "base/sanitizer.h"

enum { HUGE_PAGE = 2 << 20, SLAB_SIZE = 2 * HUGE_PAGE };

struct PerfBlock {
  PerfBlock *next_spare;
  size_t used;
  size_t users; /* the pool is one while it deals from it */
  uint8_t bytes[];
};

enum { CAPACITY = PERFDATA_BLOCK_SIZE - sizeof(PerfBlock) };

static void make_spare(PerfPool *pool, PerfBlock *block) {
  *block = (PerfBlock){.next_spare = pool->spare};
  pool->spare = block;
  ASAN_POISON_MEMORY_REGION(block->bytes, CAPACITY);
}

/* The first allocation is one block in small pages, which is all that a short recording needs. */
static bool add_slab(PerfPool *pool) {
  bool first = !pool->slabs.count;
  size_t size = first ? PERFDATA_BLOCK_SIZE : SLAB_SIZE;
  if (!array_reserve(&pool->slabs, 1))
    return false;
  uint8_t *slab = first ? malloc(size) : aligned_alloc(HUGE_PAGE, size);
  if (!slab)
    return false;
  pool->slabs.items[pool->slabs.count++] = slab;
  if (!first)
    madvise(slab, size, MADV_HUGEPAGE);
  for (; size; size -= PERFDATA_BLOCK_SIZE)
    make_spare(pool, (void *)(slab + size - PERFDATA_BLOCK_SIZE));
  return true;
}

static bool open_block(PerfPool *pool) {
  if (pool->current)
    perfdata_pool_give_back(pool, pool->current);
  pool->current = NULL;
  if (!pool->spare && !add_slab(pool))
    return false;
  pool->current = pool->spare;
  pool->spare = pool->spare->next_spare;
  pool->current->users = 1;
  pool->blocks_in_use++;
  ASAN_UNPOISON_MEMORY_REGION(pool->current->bytes, CAPACITY);
  return true;
}

uint8_t *perfdata_pool_reserve(PerfPool *pool, size_t least, size_t *room) {
  if ((!pool->current || least > CAPACITY - pool->current->used) && !open_block(pool))
    return NULL;
  *room = CAPACITY - pool->current->used;
  return pool->current->bytes + pool->current->used;
}

PerfBlock *perfdata_pool_take(PerfPool *pool, size_t size) {
  pool->current->users++;
  pool->current->used += size;
  return pool->current;
}

void perfdata_pool_give_back(PerfPool *pool, PerfBlock *block) {
  if (--block->users)
    return;
  make_spare(pool, block);
  pool->blocks_in_use--;
}

void perfdata_pool_free(PerfPool *pool) {
  for (size_t i = 0; i < pool->slabs.count; i++)
    free(pool->slabs.items[i]);
  array_free(&pool->slabs);
}
