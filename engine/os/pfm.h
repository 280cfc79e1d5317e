/* CPU-specific counter names, from libpfm4. It is loaded on first use, because relocating its
 * tables would otherwise slow down every start of gcm. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

/* False with `problem` set, or NULL if libpfm4 has merely never heard of the name. */
bool pfm_encode(const char *name, struct perf_event_attr *attr, const char **problem);
