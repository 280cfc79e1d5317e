/* A mangled name refers back to its own parts, so a short one can stand for 2^100 of them. */
#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum { REFERENCES_WITH_A_PACK_LIMIT = 40 };

typedef struct Collector {
  Demangled *name;
  jmp_buf full;
} Collector;

/* The library keeps all its state on the stack, so it can be left at any point. */
static void collect(const char *piece, size_t size, void *context) {
  Collector *collector = context;
  Demangled *name = collector->name;
  size_t room = sizeof name->text - name->size;
  memcpy(name->text + name->size, piece, size < room ? size : room);
  name->size += size < room ? size : room;
  if (size >= room)
    longjmp(collector->full, 1);
}

/* To expand a pack, the library searches all the parts without printing any. */
static bool may_search_forever(const char *name) {
  if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ"))
    return false;
  int references = 0;
  for (const char *at = name; (at = strchr(at, 'S')) != NULL; at++)
    references += at[strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
  return references > REFERENCES_WITH_A_PACK_LIMIT;
}

bool demangle(const char *name, Demangled *demangled) {
  Collector collector = {.name = demangled};
  demangled->size = 0;
  if (setjmp(collector.full))
    return true;
  return !may_search_forever(name) &&
         cplus_demangle_v3_callback(name, DMGL_NO_OPTS, collect, &collector);
}
