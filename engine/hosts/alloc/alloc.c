/* libgcm-alloc: counts the bytes that each thread asks of malloc, so that a region can tell them.
 * It hands every call on to the allocator that the program would have used without it. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))
/* The other models of thread-local storage may themselves call malloc. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

static PER_THREAD int64_t allocated;
static PER_THREAD bool is_looking_up;

typedef void *Allocate(size_t size);
typedef void *AllocateWith(size_t count_or_alignment, size_t size);
typedef void *Resize(void *memory, size_t size);
typedef int AllocateInto(void **memory, size_t alignment, size_t size);

typedef union Next {
  void *symbol;
  Allocate *allocate;
  AllocateWith *allocate_with;
  Resize *resize;
  AllocateInto *allocate_into;
} Next;

/* An old glibc calls calloc inside dlsym, and copes when that call fails. */
static Next next_function(void *_Atomic *known, const char *name) {
  if (!*known && !is_looking_up) {
    is_looking_up = true;
    *known = dlsym(RTLD_NEXT, name);
    is_looking_up = false;
  }
  return (Next){.symbol = *known};
}

static void *counted(void *memory, size_t size) {
  if (memory)
    allocated += (int64_t)size;
  return memory;
}

/* libgcm looks this up by name. */
EXPORTED int64_t gcm_allocated_bytes(void);
EXPORTED int64_t gcm_allocated_bytes(void) {
  return allocated;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
EXPORTED void *malloc(size_t size) {
  static void *_Atomic known;
  Next next = next_function(&known, "malloc");
  return next.symbol ? counted(next.allocate(size), size) : NULL;
}

EXPORTED void *calloc(size_t count, size_t size) {
  static void *_Atomic known;
  Next next = next_function(&known, "calloc");
  return next.symbol ? counted(next.allocate_with(count, size), count * size) : NULL;
}

/* A block that grows counts only its growth. */
EXPORTED void *realloc(void *memory, size_t size) {
  static void *_Atomic known;
  Next next = next_function(&known, "realloc");
  size_t had = memory ? malloc_usable_size(memory) : 0;
  return next.symbol ? counted(next.resize(memory, size), size > had ? size - had : 0) : NULL;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
  static void *_Atomic known;
  Next next = next_function(&known, "aligned_alloc");
  return next.symbol ? counted(next.allocate_with(alignment, size), size) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
  static void *_Atomic known;
  Next next = next_function(&known, "memalign");
  return next.symbol ? counted(next.allocate_with(alignment, size), size) : NULL;
}

EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size) {
  static void *_Atomic known;
  Next next = next_function(&known, "posix_memalign");
  int failure = next.symbol ? next.allocate_into(memory, alignment, size) : ENOMEM;
  if (!failure)
    counted(*memory, size);
  return failure;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
