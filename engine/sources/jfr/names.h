/* Classes, stacks and threads, each worked out once per chunk. All give NULL for an absent place,
 * and without memory, which also sets the error. */
#pragma once

#include "sources/jfr/values.h"

typedef struct JfrThread {
  int32_t tid; /* the kernel's, or NO_ID */
  const char *name;
} JfrThread;

/* As Java source spells it: java.lang.String, byte[]. */
const char *jfr_class_name(const JfrChunk *chunk, JfrPlace place);
const Stack *jfr_stack(const JfrChunk *chunk, JfrPlace place);
const JfrThread *jfr_thread(JfrChunk *chunk, JfrPlace place);
