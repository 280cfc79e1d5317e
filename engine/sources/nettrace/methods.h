/* Where each method's code lies. The runtime lists that last, in the rundown, so it takes a pass
 * of its own over the file. */
#pragma once

#include "core/source.h"

typedef struct NetMethod {
  uint64_t start;
  uint64_t size;
  const char *name; /* from recording->strings */
} NetMethod;

typedef ARRAY(NetMethod) NetMethods;

/* Warns if there are none to be had. False with the error set. */
bool nettrace_methods_load(NetMethods *methods, Source *source);
/* NULL if no method holds the address. */
const char *nettrace_method_at(const NetMethods *methods, uint64_t address);
