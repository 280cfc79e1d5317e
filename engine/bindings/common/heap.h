/* Memory for one Lua state. Lua makes many small objects and tells their size when it frees them,
 * so lists by size serve it several times faster than malloc. A zeroed ScriptHeap is empty. */
#pragma once

#include <lua.h>
#include <setjmp.h>
#include <stddef.h>

enum { SCRIPT_HEAP_STEP = 16, SCRIPT_HEAP_CLASSES = 32 };

typedef struct ScriptHeap {
  void *spare[SCRIPT_HEAP_CLASSES];
  void *chunks;
  char *unused;
  size_t unused_size;
  struct LargeObject *large;
  jmp_buf *finalized;
} ScriptHeap;

/* A lua_Alloc, with the heap as its context. */
void *script_heap_allocate(void *heap, void *memory, size_t old_size, size_t size);
/* Call it on the heap's new state, before that has anything to finalize. It may raise an error. */
void script_heap_watch(ScriptHeap *heap, lua_State *lua);
/* In place of lua_close. It runs the finalizers, and then frees all objects at once. */
void script_heap_close(ScriptHeap *heap, lua_State *lua);
