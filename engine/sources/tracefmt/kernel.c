#include "sources/tracefmt/kernel.h"

#include <string.h>

Schema *tracefmt_declare_lost(Source *source) {
  const Field lost = {
      .name = "lost", .kind = VALUE_INTEGER, .unit = UNIT_COUNT, .layout = FIELD_VALUE};
  return source_declare(
      source,
      &(Schema){.name = "PERF_RECORD_LOST", .fields = &lost, .field_count = 1, .auxiliary = true});
}

ThreadInfo *tracefmt_thread(Source *source, int32_t tid) {
  Threads *threads = &source->recording->threads;
  ThreadInfo *thread = threads_get(threads, tid);
  if (!thread && threads->by_tid.count >= THREAD_LIMIT)
    source_fail(source, reader_offset(source->reader), "it has more threads than the limit of %d",
                THREAD_LIMIT);
  else if (!thread)
    source_no_memory(source);
  return thread;
}

static bool rename_thread(Source *source, ThreadInfo *thread, Value name) {
  if (!thread)
    return false;
  if (!thread->comm || interned_size(thread->comm) != name.size ||
      memcmp(thread->comm, name.text, name.size) != 0)
    thread->comm = intern(&source->recording->strings, name.text, name.size);
  return thread->comm || source_no_memory(source);
}

bool tracefmt_name_thread(Source *source, int64_t tid, Value name) {
  return tid <= 0 || tid > INT32_MAX || name.kind != VALUE_TEXT ||
         rename_thread(source, tracefmt_thread(source, (int32_t)tid), name);
}

bool tracefmt_name_idle(Source *source) {
  ThreadInfo *idle = tracefmt_thread(source, 0);
  if (idle)
    idle->pid = 0;
  return rename_thread(source, idle, value_string("swapper"));
}
