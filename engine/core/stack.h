/* Interned call stacks. They live as long as the recording, and equal ones have equal pointers. */
#pragma once

#include "base/array.h"
#include "base/intern.h"
#include "core/value.h"

typedef enum ModuleKind {
  MODULE_FILE,   /* an ELF file; a frame's offset is a file offset */
  MODULE_KERNEL, /* the kernel or one of its modules; the offset is the address */
  MODULE_JIT,    /* anonymous code of process `pid`; the offset is the address */
  MODULE_NAMED,  /* only a name is known, as in a text trace */
} ModuleKind;

typedef struct Module {
  const char *path;
  const char *build_id; /* in hex, or NULL */
  ModuleKind kind;
  int32_t pid;    /* of MODULE_JIT, else 0 */
  uint64_t start; /* of MODULE_KERNEL: where the recording saw its text, else 0 */
} Module;

/* Texts come from recording->strings and modules from stacks_module, so frames compare as bytes. */
typedef struct Frame {
  const char *name; /* NULL: symbols are asked when a script wants it */
  const Module *module;
  uint64_t offset; /* in the module, or the bare address without one */
  int64_t line;    /* 0: unknown */
} Frame;

struct Stack {
  const Frame *frames; /* leaf first */
  size_t depth;
};

typedef struct Stacks {
  Interner stacks;
  Interner modules;
  Map known; /* the address of every Stack, to check handles that come back from scripts */
} Stacks;

/* Both return NULL without memory or past the limit. A module's texts come from recording->strings.
 */
const Stack *stacks_intern(Stacks *stacks, const Frame *frames, size_t depth);
const Module *stacks_module(Stacks *stacks, const Module *module);
void stacks_free(Stacks *stacks);
