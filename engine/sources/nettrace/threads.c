#include "sources/nettrace/threads.h"

#include "core/recording.h"

enum { INFO_NAME = 1, INFO_PID = 2, INFO_TID = 3, INFO_KEY_VALUE = 4, FORGET_THREADS = 1 };

static NetThread unknown_thread(const NetThreads *threads, uint64_t key) {
  return (NetThread){.pid = threads->file->pid,
                     .tid = threads->file->version == 6 ? NO_ID : (int32_t)key};
}

NetThread *nettrace_thread(NetThreads *threads, uint64_t key) {
  NetThread *thread = map_get_pointer(&threads->by_key, key);
  if (thread)
    return thread;
  if (threads->by_key.count == THREAD_LIMIT) {
    source_fail(threads->source, reader_offset(threads->file->reader),
                "the trace is over the limit of %d threads; record a shorter one", THREAD_LIMIT);
    return NULL;
  }
  thread = arena_alloc(&threads->arena, 1, sizeof *thread);
  if (!thread || !map_put_pointer(&threads->by_key, key, thread)) {
    source_no_memory(threads->source);
    return NULL;
  }
  *thread = unknown_thread(threads, key);
  return thread;
}

static bool damaged(NetThreads *threads, const NetBlock *block) {
  return source_fail(threads->source, block->offset,
                     "a list of threads runs past the end of its block; the file is damaged");
}

/* Entries have no size, so an unknown one ends the row. */
static bool describe_thread(NetThreads *threads, NetThread *thread, Cursor *row) {
  while (cursor_left(row) > 0) {
    uint8_t kind = cursor_u8(row);
    if (kind == INFO_PID || kind == INFO_TID) {
      *(kind == INFO_PID ? &thread->pid : &thread->tid) = (int32_t)cursor_varint(row);
    } else if (kind == INFO_NAME) {
      Cursor name = nettrace_counted_text(row);
      thread->comm = intern(&threads->source->recording->strings, name.at, cursor_left(&name));
      if (!thread->comm)
        return source_no_memory(threads->source);
    } else if (kind == INFO_KEY_VALUE) {
      nettrace_counted_text(row);
      nettrace_counted_text(row);
    } else {
      break;
    }
  }
  return true;
}

static bool read_descriptions(NetThreads *threads, const NetBlock *block) {
  Cursor body = block->body;
  while (cursor_left(&body) > 0) {
    Cursor row = cursor_slice(&body, cursor_u16(&body));
    NetThread *thread = nettrace_thread(threads, cursor_varint(&row));
    if (!thread || !describe_thread(threads, thread, &row))
      return false;
    if (row.failed)
      return damaged(threads, block);
  }
  return true;
}

uint32_t nettrace_thread_skip_to(NetThreads *threads, NetThread *thread, uint32_t sequence) {
  uint32_t lost = sequence - thread->sequence;
  if (lost > INT32_MAX) /* it went back: a new thread has the id of an old one */
    return 0;
  if (threads->is_excerpt && thread->sequence == 0)
    lost = 0;
  thread->sequence = sequence;
  threads->lost += lost;
  return lost;
}

/* A sequence point and a list of removed threads both tell each thread's last number. */
static bool read_last_numbers(NetThreads *threads, const NetBlock *block) {
  Cursor body = block->body;
  bool compact = threads->file->version == 6;
  bool removing = block->kind == NET_BLOCK_REMOVED_THREADS;
  uint32_t flags = 0;
  uint32_t count = 0;
  if (!removing) {
    int64_t ticks = (int64_t)cursor_u64(&body);
    flags = compact ? cursor_u32(&body) : 0;
    count = cursor_u32(&body);
    /* This is how `gcm watch` starts what it has cut out of a longer trace. */
    threads->is_excerpt |= count == 0 && ticks == threads->file->sync_ticks;
  }
  while (!body.failed && (removing ? cursor_left(&body) > 0 : count-- > 0)) {
    uint64_t key = compact ? cursor_varint(&body) : cursor_u64(&body);
    uint32_t sequence = compact ? (uint32_t)cursor_varint(&body) : cursor_u32(&body);
    NetThread *thread = nettrace_thread(threads, key);
    if (!thread)
      return false;
    nettrace_thread_skip_to(threads, thread, sequence);
    if (removing)
      *thread = unknown_thread(threads, key);
  }
  if (flags & FORGET_THREADS) {
    map_clear(&threads->by_key);
    arena_reset(&threads->arena);
  }
  return !body.failed || damaged(threads, block);
}

bool nettrace_threads_read(NetThreads *threads, const NetBlock *block) {
  return block->kind == NET_BLOCK_THREADS ? read_descriptions(threads, block)
                                          : read_last_numbers(threads, block);
}

void nettrace_threads_free(NetThreads *threads) {
  map_free(&threads->by_key);
  arena_free(&threads->arena);
}
