/* Memory for one Lua state. Lua makes many small objects and tells their size when it frees them,
 * so lists by size serve it several times faster than malloc. A zeroed ScriptHeap is empty. */
#pragma once

#include <stddef.h>

enum { SCRIPT_HEAP_STEP = 16, SCRIPT_HEAP_CLASSES = 32 };

typedef struct ScriptHeap {
  void *spare[SCRIPT_HEAP_CLASSES];
  void *chunks;
  char *unused;
  size_t unused_size;
} ScriptHeap;

/* A lua_Alloc, with the heap as its context. */
void *script_heap_allocate(void *heap, void *memory, size_t old_size, size_t size);
/* After lua_close. */
void script_heap_free(ScriptHeap *heap);
