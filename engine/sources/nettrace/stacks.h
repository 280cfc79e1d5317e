/* The stacks since the last sequence point, kept as addresses until a script asks for one. */
#pragma once

#include "base/arena.h"
#include "sources/nettrace/blocks.h"
#include "sources/nettrace/methods.h"

typedef struct NetStack NetStack;

typedef struct NetStacks {
  Source *source;
  uint32_t pointer_size;
  Map by_id;
  Arena arena;
  size_t bytes;
  NetMethods methods;
  bool methods_loaded;
} NetStacks;

/* These three give false or NULL with the error set. An empty stack resolves to NULL too. */
bool nettrace_stacks_add(NetStacks *stacks, const NetBlock *block);
NetStack *nettrace_stack_copy(NetStacks *stacks, Cursor addresses);
const Stack *nettrace_stack_resolve(NetStacks *stacks, NetStack *stack, int32_t pid);

void nettrace_stacks_forget(NetStacks *stacks);
void nettrace_stacks_free(NetStacks *stacks);
