#include "core/threads.h"

#include "core/event.h"

ThreadInfo *threads_get(Threads *threads, int32_t tid) {
  ThreadInfo *thread = threads_find(threads, tid);
  if (thread || threads->by_tid.count >= THREAD_LIMIT)
    return thread;
  thread = arena_alloc(&threads->arena, 1, sizeof *thread);
  if (!thread || !map_put_pointer(&threads->by_tid, (uint32_t)tid, thread))
    return NULL;
  thread->pid = NO_ID;
  return thread;
}

void threads_free(Threads *threads) {
  map_free(&threads->by_tid);
  arena_free(&threads->arena);
}
