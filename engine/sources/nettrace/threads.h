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
  uint64_t lost;   /* events, of all threads */
  bool is_excerpt; /* so a thread's first number tells of no loss */
} NetThreads;

static inline bool nettrace_is_about_threads(const NetBlock *block) {
  return block->kind == NET_BLOCK_THREADS || block->kind == NET_BLOCK_REMOVED_THREADS ||
         block->kind == NET_BLOCK_SEQUENCE_POINT;
}

/* Finds or adds a thread. These give NULL or false with the error set. */
NetThread *nettrace_thread(NetThreads *threads, uint64_t key);
/* Takes in a block that is about threads. */
bool nettrace_threads_read(NetThreads *threads, const NetBlock *block);

/* Moves a thread on to `sequence`, and counts and returns the events lost up to there. */
uint32_t nettrace_thread_skip_to(NetThreads *threads, NetThread *thread, uint32_t sequence);
void nettrace_threads_free(NetThreads *threads);
