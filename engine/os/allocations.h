/* The bytes that the calling thread has allocated, in a program that links libgcm-alloc. */
#pragma once

#include <stdint.h>

typedef int64_t (*AllocationCounter)(void);

/* NULL if the program lacks the library, or if another allocator, such as a sanitizer's, gets the
 * calls before it. */
AllocationCounter allocation_counter(void);
