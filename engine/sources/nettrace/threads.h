/* The threads of a file. Each numbers its events, so a gap tells how many were lost. */
#pragma once

#include "base/arena.h"
#include "core/source.h"
#include "sources/nettrace/blocks.h"

typedef struct NetThread {
  int32_t pid;
  int32_t tid;
  const char *comm;  /* from recording->strings, or NULL */
  uint32_t sequence; /* of its last event */
} NetThread;

typedef struct NetThreads {
  Source *source;
  const NetFile *file;
  Map by_key; /* by id, or from format 6 on by index */
  Arena arena;
} NetThreads;

/* Finds or adds a thread. These give NULL or false with the error set. */
NetThread *nettrace_thread(NetThreads *threads, uint64_t key);
bool nettrace_threads_describe(NetThreads *threads, const NetBlock *block);
/* Reads a sequence point or a list of removed threads: both tell each thread's last number. */
bool nettrace_threads_check(NetThreads *threads, const NetBlock *block);

/* Moves a thread on to `sequence`, and counts and returns the events lost up to there. */
uint32_t nettrace_thread_skip_to(NetThreads *threads, NetThread *thread, uint32_t sequence);
void nettrace_threads_free(NetThreads *threads);
