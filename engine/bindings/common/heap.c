#include "bindings/common/heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/sanitizer.h"

/* A sanitizer must see each object on its own. */
enum { LARGEST_SMALL = IS_SANITIZED ? 0 : SCRIPT_HEAP_STEP * SCRIPT_HEAP_CLASSES };

enum { CHUNK_SIZE = 128 * 1024 };

/* Lies before an object that malloc has made. */
typedef struct LargeObject {
  struct LargeObject *next;
  struct LargeObject **link; /* that points here */
} LargeObject;

static void link_in(ScriptHeap *heap, LargeObject *object) {
  *object = (LargeObject){heap->large, &heap->large};
  if (object->next)
    object->next->link = &object->next;
  heap->large = object;
}

static LargeObject *link_out(void *memory) {
  LargeObject *object = (LargeObject *)memory - 1;
  *object->link = object->next;
  if (object->next)
    object->next->link = object->link;
  return object;
}

/* Like realloc. */
static void *resize_large(ScriptHeap *heap, void *memory, size_t size) {
  LargeObject *object = memory ? link_out(memory) : NULL;
  LargeObject *moved =
      size < SIZE_MAX - sizeof *moved ? realloc(object, sizeof *moved + size) : NULL;
  if (moved || object)
    link_in(heap, moved ? moved : object);
  return moved ? moved + 1 : NULL;
}

static bool is_small(size_t size) {
  return size && size <= LARGEST_SMALL;
}

static size_t class_of(size_t size) {
  return (size - 1) / SCRIPT_HEAP_STEP;
}

/* The pages of a chunk come in one call, which costs far less than a fault for each. */
static __attribute__((noinline)) bool add_chunk(ScriptHeap *heap) {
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

static inline void *take(ScriptHeap *heap, size_t size) {
  if (!is_small(size))
    return resize_large(heap, NULL, size);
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

static inline void give_back(ScriptHeap *heap, void *memory, size_t size) {
  if (!is_small(size)) {
    free(link_out(memory));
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
    return resize_large(heap, memory, size);
  if (class_of(old_size) == class_of(size))
    return memory;
  void *moved = take(heap, size);
  if (moved) {
    memcpy(moved, memory, old_size < size ? old_size : size);
    give_back(heap, memory, old_size);
  }
  return moved;
}

static int leave_closing(lua_State *lua) {
  const ScriptHeap *heap = lua_touserdata(lua, lua_upvalueindex(1));
  if (heap->finalized)
    longjmp(*heap->finalized, 1);
  return 0;
}

/* Lua finalizes the oldest object last, and after that only frees each object in turn. */
void script_heap_watch(ScriptHeap *heap, lua_State *lua) {
  lua_newtable(lua);
  lua_newtable(lua);
  lua_pushlightuserdata(lua, heap);
  lua_pushcclosure(lua, leave_closing, 1);
  lua_setfield(lua, -2, "__gc");
  lua_setmetatable(lua, -2);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, heap);
}

static void run_finalizers(ScriptHeap *heap, lua_State *lua) {
  jmp_buf finalized;
  heap->finalized = &finalized;
  if (!setjmp(finalized))
    lua_close(lua);
  heap->finalized = NULL;
}

void script_heap_close(ScriptHeap *heap, lua_State *lua) {
  if (lua)
    run_finalizers(heap, lua);
  while (heap->large) {
    LargeObject *object = heap->large;
    heap->large = object->next;
    free(object);
  }
  while (heap->chunks) {
    void **chunk = heap->chunks;
    heap->chunks = *chunk;
    munmap(chunk, CHUNK_SIZE);
  }
}
