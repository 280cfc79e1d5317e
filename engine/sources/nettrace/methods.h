/* Where each method's or native function's code lies. The runtime lists that last, in the rundown,
 * so it takes a pass of its own over the file. */
#pragma once

#include "core/source.h"
#include "sources/nettrace/ranges.h"

typedef struct NetMethods {
  NetRanges named;
  NetRanges mappings;
  Map listed_in; /* by a mapping's id, the pid (with bit 32 set) under which its symbols are listed
                  */
} NetMethods;

/* Warns if there are none to be had. False with the error set. */
bool nettrace_methods_load(NetMethods *methods, Source *source);
/* NULL if no method of that process holds the address. */
const char *nettrace_method_at(const NetMethods *methods, int32_t pid, uint64_t address);
void nettrace_methods_free(NetMethods *methods);
