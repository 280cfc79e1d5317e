#include "bindings/common/heap.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/sanitizer.h"

/* A sanitizer must see each object on its own. */
enum { LARGEST_SMALL = IS_SANITIZED ? 0 : SCRIPT_HEAP_STEP * SCRIPT_HEAP_CLASSES };

enum { CHUNK_SIZE = 128 * 1024 };

static bool is_small(size_t size) {
  return size && size <= LARGEST_SMALL;
}

static size_t class_of(size_t size) {
  return (size - 1) / SCRIPT_HEAP_STEP;
}

/* The pages of a chunk come in one call, which costs far less than a fault for each. */
static bool add_chunk(ScriptHeap *heap) {
  void **chunk = mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (chunk == MAP_FAILED)
    return false;
  *chunk = heap->chunks;
  heap->chunks = chunk;
  heap->unused = (char *)chunk + SCRIPT_HEAP_STEP;
  heap->unused_size = CHUNK_SIZE - SCRIPT_HEAP_STEP;
  return true;
}

static void *take(ScriptHeap *heap, size_t size) {
  if (!is_small(size))
    return malloc(size);
  void **spare = heap->spare[class_of(size)];
  if (spare) {
    heap->spare[class_of(size)] = *spare;
    __builtin_prefetch(*spare, 1); /* the collector frees in no order, so the next is far away */
    return spare;
  }
  size_t rounded = (class_of(size) + 1) * SCRIPT_HEAP_STEP;
  if (heap->unused_size < rounded && !add_chunk(heap))
    return NULL;
  heap->unused += rounded;
  heap->unused_size -= rounded;
  return heap->unused - rounded;
}

static void give_back(ScriptHeap *heap, void *memory, size_t size) {
  if (!is_small(size)) {
    free(memory);
    return;
  }
  *(void **)memory = heap->spare[class_of(size)];
  heap->spare[class_of(size)] = memory;
}

void *script_heap_allocate(void *heap, void *memory, size_t old_size, size_t size) {
  if (!memory)
    return size ? take(heap, size) : NULL;
  if (!size) {
    give_back(heap, memory, old_size);
    return NULL;
  }
  if (!is_small(old_size) && !is_small(size))
    return realloc(memory, size);
  if (class_of(old_size) == class_of(size))
    return memory;
  void *moved = take(heap, size);
  if (moved) {
    memcpy(moved, memory, old_size < size ? old_size : size);
    give_back(heap, memory, old_size);
  }
  return moved;
}

void script_heap_free(ScriptHeap *heap) {
  while (heap->chunks) {
    void **chunk = heap->chunks;
    heap->chunks = *chunk;
    munmap(chunk, CHUNK_SIZE);
  }
}
