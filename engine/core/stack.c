#include "core/stack.h"

#include <string.h>

const Stack *stacks_intern(Stacks *stacks, const Frame *frames, size_t depth) {
  const char *bytes = intern(&stacks->stacks, frames, depth * sizeof *frames);
  if (!bytes)
    return NULL;
  void **attached = interned_attachment(bytes);
  if (!*attached) {
    Stack *stack = arena_alloc(&stacks->stacks.arena, 1, sizeof *stack);
    if (!stack || !map_put(&stacks->known, (uintptr_t)stack, true))
      return NULL;
    *stack = (Stack){(const Frame *)(const void *)bytes, depth};
    *attached = stack;
  }
  return *attached;
}

const Module *stacks_module(Stacks *stacks, const Module *module) {
  return (const void *)intern(&stacks->modules, module, sizeof *module);
}

void stacks_free(Stacks *stacks) {
  interner_free(&stacks->stacks);
  interner_free(&stacks->modules);
  map_free(&stacks->known);
}
