/* Memory for records that wait. They are freed in about the order in which they came, so it is
 * dealt out from large blocks. Those lie in huge pages: with small ones, faults and misses of the
 * TLB take longer than reading the file. */
#pragma once

#include "base/array.h"

enum { PERFDATA_BLOCK_SIZE = 512 << 10 };

typedef struct PerfBlock PerfBlock;

/* A zeroed PerfPool is empty. */
typedef struct PerfPool {
  ARRAY(void *) slabs;
  PerfBlock *current;
  PerfBlock *spare;
  size_t blocks_in_use;
} PerfPool;

/* Memory that stays free until it is taken. `*room` is its size, which is at least `least`; that is
 * at most half a block. NULL without memory. */
uint8_t *perfdata_pool_reserve(PerfPool *pool, size_t least, size_t *room);
/* Takes the first bytes of what was reserved last, and returns the block that they lie in. */
PerfBlock *perfdata_pool_take(PerfPool *pool, size_t size);
void perfdata_pool_give_back(PerfPool *pool, PerfBlock *block);
void perfdata_pool_free(PerfPool *pool);
