#include "sources/tracejson/tracejson.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/recording.h"
#include "sources/tracejson/schemas.h"
#include "sources/tracejson/values.h"
#include "sources/tracejson/window.h"

/* Node starts a new file after 2^19 events, each of over 64 bytes. Beside a smaller file, the next
 * number is left over from another run. */
enum { FULL_FILE_SIZE = 64 << 19 };

typedef struct TraceJson {
  TraceStream stream;
  TraceSchemas schemas;
  TraceWindow window;
  ARRAY(Reader *) later_files;
  size_t files_begun;
  HeldEvent *delivered;
  int64_t now;
  bool ended;
} TraceJson;

static bool detect(Source *source, const uint8_t *head, size_t size) {
  (void)head;
  (void)size;
  return tracejson_looks_like_trace(source->reader);
}

/* Counts up the number before the path's extension, as in node_trace.1.log. */
static bool next_in_rotation(const char *path, char next[PATH_MAX]) {
  const char *extension = strrchr(path, '.'), *digits = extension;
  while (digits && digits > path && digits[-1] >= '0' && digits[-1] <= '9')
    digits--;
  if (digits == extension || extension - digits > 6 || strchr(extension, '/'))
    return false;
  return snprintf(next, PATH_MAX, "%.*s%ld%s", (int)(digits - path), path,
                  strtol(digits, NULL, 10) + 1, extension) < PATH_MAX;
}

/* Node's next file is no older than the one it continues. */
static bool open_later_files(Source *source, TraceJson *trace) {
  char paths[2][PATH_MAX];
  const char *path = source->file;
  struct stat full, following;
  for (size_t i = 0; stat(path, &full) == 0 && full.st_size >= FULL_FILE_SIZE; i++) {
    char *next = paths[i % 2];
    if (!next_in_rotation(path, next) || stat(next, &following) != 0 ||
        following.st_mtime < full.st_mtime)
      break;
    Reader *reader = source_open_sibling(source, next);
    if (!reader)
      return false;
    if (!array_push(&trace->later_files, reader))
      return source_no_memory(source);
    path = next;
  }
  return true;
}

static bool open_trace(Source *source) {
  TraceJson *trace = source->state = calloc(1, sizeof *trace);
  if (!trace)
    return source_no_memory(source);
  trace->stream = (TraceStream){.source = source, .reader = source->reader};
  trace->now = NO_TIME;
  source->rank = RANK_TRACE;
  source->clock.to_monotonic = 0;
  source->clock.advice = "Node's trace events join with `perf record -k CLOCK_MONOTONIC`";
  return open_later_files(source, trace);
}

static bool name_thread(Source *source, const TraceObject *object) {
  int32_t tid = tracejson_id(source, object->members[MEMBER_TID]);
  Value name = tracejson_value(source, tracejson_argument(object->members[MEMBER_ARGS], "name"));
  if (tid == NO_ID || name.kind != VALUE_TEXT)
    return true;
  ThreadInfo *thread = threads_get(&source->recording->threads, tid);
  if (!thread)
    return source_no_memory(source);
  if (!thread->comm) {
    thread->pid = tracejson_id(source, object->members[MEMBER_PID]);
    thread->comm = intern(&source->recording->strings, name.text, name.size);
  }
  return thread->comm || source_no_memory(source);
}

/* When the event became known. Metadata has no time that matters, and goes out first. */
static int64_t cover(Source *source, const TraceObject *object) {
  int64_t start = tracejson_microseconds(source, object->members[MEMBER_TS]);
  if (start == NO_TIME || text_is(object->members[MEMBER_PH], "\"M\""))
    return NO_TIME;
  int64_t duration = tracejson_is_complete(object)
                         ? tracejson_microseconds(source, object->members[MEMBER_DUR])
                         : 0;
  int64_t end = duration > 0 ? time_add(start, duration) : start;
  if (!((TraceJson *)source->state)->delivered)
    source_cover(source, start);
  if (end > source->end)
    source->end = end;
  return end;
}

static bool take(Source *source, TraceJson *trace, const TraceObject *object) {
  Schema *schema = tracejson_schema(&trace->schemas, source, object);
  if (!schema)
    return false;
  schema->count++;
  int64_t time = cover(source, object);
  if (time == NO_TIME && text_is(object->members[MEMBER_NAME], "\"thread_name\"") &&
      !name_thread(source, object))
    return false;
  return !schema->wanted || tracejson_hold(&trace->window, object, schema, time) ||
         source_no_memory(source);
}

static SourceStep fill_window(Source *source, TraceJson *trace) {
  while (!trace->ended && !tracejson_window_is_full(&trace->window)) {
    TraceObject object;
    SourceStep step = tracejson_next_object(&trace->stream, &object);
    if (step == SOURCE_EVENT && !take(source, trace, &object))
      return SOURCE_FAILED;
    if (step == SOURCE_FAILED || step == SOURCE_IDLE)
      return step;
    if (step == SOURCE_END && trace->files_begun < trace->later_files.count)
      trace->stream =
          (TraceStream){.source = source, .reader = trace->later_files.items[trace->files_begun++]};
    else
      trace->ended = step == SOURCE_END;
  }
  return SOURCE_END;
}

static SourceStep next_event(Source *source, Event *event) {
  TraceJson *trace = source->state;
  SourceStep step = fill_window(source, trace);
  HeldEvent *held = step == SOURCE_FAILED ? NULL : tracejson_release(&trace->window);
  if (!held)
    return step;
  free(trace->delivered);
  trace->delivered = held;
  /* An event from beyond the window comes late, but its `ts` stays exact. */
  int64_t time = held->time == NO_TIME ? source->start : held->time;
  if (time > trace->now)
    trace->now = time;
  *event = event_blank(held->schema);
  event->time = trace->now;
  event->pid = tracejson_id(source, held_member(held, MEMBER_PID));
  event->tid = tracejson_id(source, held_member(held, MEMBER_TID));
  event->record = held;
  return SOURCE_EVENT;
}

static void close_trace(Source *source) {
  TraceJson *trace = source->state;
  if (!trace)
    return;
  tracejson_schemas_free(&trace->schemas);
  tracejson_window_free(&trace->window);
  array_free(&trace->later_files);
  free(trace->delivered);
  free(trace);
}

const SourceFormat tracejson_format = {
    .kind = "trace-json",
    .detect = detect,
    .open = open_trace,
    .next = next_event,
    .close = close_trace,
};
