#include "core/links.h"

#include <string.h>

#include "core/source.h"

static uint64_t key_of(int32_t pid, int32_t tid) {
  return (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

bool links_add_thread(Links *links, int32_t inner_pid, int32_t inner_tid, int32_t tid) {
  return map_put(&links->threads, key_of(inner_pid, inner_tid), (uint32_t)tid);
}

/* These are kept under the negated pid, where thread 0 says that there are some. The recorder's ids
 * are kept negated too. */
bool links_add_member(Links *links, int32_t pid, int32_t inner_tid, int32_t tid) {
  return links_add_thread(links, -pid, 0, pid) && links_add_thread(links, -pid, inner_tid, tid) &&
         links_add_thread(links, -pid, -tid, tid);
}

/* The recorder's id for a thread of a file's process, or for thread 0 that of the process; else 0.
 */
static int32_t member(const Links *links, const Source *source, int32_t tid) {
  return source->pid > 0 ? (int32_t)map_get(&links->threads, key_of(-source->pid, tid)) : 0;
}

void links_free(Links *links) {
  array_free(&links->files);
  map_free(&links->threads);
  map_free(&links->names);
}

/* The kernel keeps 15 bytes. Some runtimes leave out the middle, but keep the first 7. */
Value links_full_name(const Links *links, int32_t tid, Value comm) {
  enum { KERNEL_SIZE = 15, KEPT_SIZE = 7 };
  if (comm.kind != VALUE_TEXT || comm.size != KERNEL_SIZE)
    return comm;
  const char *name = map_get_pointer(&links->names, (uint32_t)tid);
  return name && strncmp(name, comm.text, KEPT_SIZE) == 0 ? value_string(name) : comm;
}

/* The file may have been compressed since. */
static bool is_named(const Source *source, const char *name) {
  const char *slash = strrchr(source->path, '/');
  const char *base = slash ? slash + 1 : source->path;
  if (strncmp(base, name, strlen(name)) != 0)
    return false;
  const char *rest = base + strlen(name);
  return !*rest || strcmp(rest, ".gz") == 0 || strcmp(rest, ".zst") == 0;
}

void links_describe(const Links *links, Source *source) {
  for (size_t i = 0; i < links->files.count; i++) {
    const FileLink *link = &links->files.items[i];
    if (!is_named(source, link->name))
      continue;
    if (link->pid != NO_ID)
      source->pid = link->pid;
    if (source->clock.to_monotonic != NO_TIME)
      source->clock.to_monotonic = time_add(source->clock.to_monotonic, -link->clock_offset);
    if (link->origin != NO_TIME) {
      source->clock.to_monotonic = link->origin;
      source->clock_error = link->error;
    }
  }
}

void links_translate(const Links *links, Event *event) {
  const Source *source = event->source;
  if (!member(links, source, 0))
    return;
  int32_t tid = event->tid > 0 ? member(links, source, event->tid) : 0;
  event->pid = source->pid;
  if (tid)
    event->tid = tid;
}

/* A thread that the recorder never saw must not pass for another one outside the namespace. */
void links_identify(const Links *links, Event *event) {
  const Source *source = event->source;
  if (!source || source->rank < RANK_LOG)
    return;
  if (source->pid != NO_ID)
    event->pid = source->pid;
  if (member(links, source, 0)) {
    /* An id from a raw event's header is the recorder's already; one from its fields is not. */
    if (event->tid > 0 && !member(links, source, -event->tid)) {
      int32_t tid = member(links, source, event->tid);
      event->tid = tid ? tid : NO_ID;
    }
    return;
  }
  uint64_t pid = map_get(&links->threads, key_of(event->pid, event->pid));
  if (!pid)
    return;
  uint64_t tid = map_get(&links->threads, key_of(event->pid, event->tid));
  event->pid = (int32_t)pid;
  event->tid = tid ? (int32_t)tid : NO_ID;
}
