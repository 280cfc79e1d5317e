/* The latest known process and name of each thread. Sources keep it current as they deliver. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

typedef struct ThreadInfo {
  int32_t pid;      /* or NO_ID */
  const char *comm; /* from recording->strings, or NULL */
} ThreadInfo;

typedef struct Threads {
  Map by_tid;
  Arena arena;
} Threads;

enum { THREAD_LIMIT = 4 * 1024 * 1024 };

static inline ThreadInfo *threads_find(const Threads *threads, int32_t tid) {
  return map_get_pointer(&threads->by_tid, (uint32_t)tid);
}

/* Finds or adds a thread; the pointer stays valid. NULL without memory or past THREAD_LIMIT. */
ThreadInfo *threads_get(Threads *threads, int32_t tid);
void threads_free(Threads *threads);
