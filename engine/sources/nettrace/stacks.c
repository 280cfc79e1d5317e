#include "sources/nettrace/stacks.h"

#include "core/recording.h"

enum { STACKS_MB_LIMIT = 512 };

struct NetStack {
  const Stack *resolved;
  int32_t resolved_in; /* processes may share a list of addresses, but not its names */
  size_t size;
  uint8_t addresses[];
};

NetStack *nettrace_stack_copy(NetStacks *stacks, Cursor addresses) {
  size_t size = cursor_left(&addresses);
  NetStack *stack = arena_alloc(&stacks->arena, 1, sizeof *stack + size);
  if (!stack) {
    source_no_memory(stacks->source);
    return NULL;
  }
  stack->size = size;
  memcpy(stack->addresses, addresses.at, size);
  stacks->bytes += sizeof *stack + size;
  return stack;
}

bool nettrace_stacks_add(NetStacks *stacks, const NetBlock *block) {
  Cursor body = block->body;
  uint32_t id = cursor_u32(&body);
  for (uint32_t left = cursor_u32(&body); left > 0 && !body.failed; left--) {
    NetStack *stack = nettrace_stack_copy(stacks, cursor_slice(&body, cursor_u32(&body)));
    if (!stack || !map_put_pointer(&stacks->by_id, id++, stack))
      return source_no_memory(stacks->source);
  }
  if (body.failed)
    return source_fail(stacks->source, block->offset,
                       "a stack runs past the end of its block; the file is damaged");
  return stacks->bytes >> 20 < STACKS_MB_LIMIT ||
         source_fail(stacks->source, block->offset,
                     "the stacks between two sequence points are over the limit of %d MiB; record "
                     "fewer stacks",
                     STACKS_MB_LIMIT);
}

const Stack *nettrace_stack_resolve(NetStacks *stacks, NetStack *stack, int32_t pid) {
  size_t depth = stack->size / stacks->pointer_size;
  if ((stack->resolved && stack->resolved_in == pid) || depth == 0)
    return stack->resolved;
  if (!stacks->methods_loaded && !nettrace_methods_load(&stacks->methods, stacks->source))
    return NULL;
  stacks->methods_loaded = true;

  Recording *recording = stacks->source->recording;
  Frame *frames = arena_alloc(&recording->scratch, depth, sizeof *frames);
  Cursor addresses = cursor_over(stack->addresses, stack->size, false);
  for (size_t i = 0; frames && i < depth; i++) {
    uint64_t address = cursor_unsigned(&addresses, stacks->pointer_size);
    /* A caller's frame holds a return address, which may lie just past its method. */
    frames[i].name = nettrace_method_at(&stacks->methods, pid, address - (i > 0));
    frames[i].offset = frames[i].name ? 0 : address;
  }
  stack->resolved_in = pid;
  stack->resolved = frames ? stacks_intern(&recording->stacks, frames, depth) : NULL;
  if (!stack->resolved)
    source_no_memory(stacks->source);
  return stack->resolved;
}

void nettrace_stacks_forget(NetStacks *stacks) {
  map_clear(&stacks->by_id);
  arena_reset(&stacks->arena);
  stacks->bytes = 0;
}

void nettrace_stacks_free(NetStacks *stacks) {
  map_free(&stacks->by_id);
  arena_free(&stacks->arena);
  nettrace_methods_free(&stacks->methods);
}
