#include "os/allocations.h"

#include <dlfcn.h>
#include <stdlib.h>

AllocationCounter allocation_counter(void) {
  union {
    void *symbol;
    AllocationCounter counter;
  } found = {.symbol = dlsym(RTLD_DEFAULT, "gcm_allocated_bytes")};
  if (!found.symbol)
    return NULL;
  int64_t before = found.counter();
  void *volatile trial = malloc(1);
  free(trial);
  return found.counter() > before ? found.counter : NULL;
}
