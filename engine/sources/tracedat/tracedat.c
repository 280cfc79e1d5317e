/* Merges the CPUs of all instances by time. */
#include "sources/tracedat/tracedat.h"

#include "base/heap.h"
#include "sources/tracedat/pages.h"
#include "sources/tracefmt/kernel.h"

/* `trace-cmd record` saves the formats of the events that it turned on, `extract` all that the
 * kernel has. With more than this, only the events that occur are taken to be recorded. */
enum { CHOSEN_FORMATS = 512, START_SIZE = 1024 };

typedef struct NameFields {
  const Field *tid;
  const Field *name;
} NameFields;

typedef struct Tracepoint {
  Schema *schema;
  NameFields names[2]; /* where it tells what threads are called */
} Tracepoint;

typedef struct TraceDat {
  TraceFile file;
  TracePages *cpus;
  size_t memory;
  TimeHeap heap;
  bool top_given;
  bool timed;
  Map tracepoints; /* by id */
  Schema *gaps;
  Value gap_size;
  uint64_t lost_in_gaps;
} TraceDat;

static const SchemaOps ops = {.read = tracefmt_read, .symbol = tracefmt_symbol};

static bool detect(Source *source, const uint8_t *head, size_t size) {
  (void)source;
  return size >= strlen(TRACEFMT_MAGIC) &&
         memcmp(head, TRACEFMT_MAGIC, strlen(TRACEFMT_MAGIC)) == 0;
}

static NameFields name_fields(const Schema *schema, const char *tid, const char *name) {
  NameFields fields = {schema_field(schema, tid), schema_field(schema, name)};
  return fields.tid && fields.name ? fields : (NameFields){0};
}

static const Tracepoint *declare(TraceDat *dat, uint64_t id) {
  Source *source = dat->file.source;
  Schema *schema = tracefmt_declare(&dat->file.formats, id, &ops);
  if (!schema)
    return NULL;
  Tracepoint *tracepoint = arena_alloc(&dat->file.formats.arena, 1, sizeof *tracepoint);
  if (!tracepoint || !map_put_pointer(&dat->tracepoints, id, tracepoint)) {
    source_no_memory(source);
    return NULL;
  }
  tracepoint->schema = schema;
  if (strcmp(schema->name, "task:task_rename") == 0) {
    tracepoint->names[0] =
        name_fields(schema, schema_field(schema, "pid") ? "pid" : "common_pid", "newcomm");
  } else if (strcmp(schema->name, "sched:sched_switch") == 0) {
    tracepoint->names[0] = name_fields(schema, "prev_pid", "prev_comm");
    tracepoint->names[1] = name_fields(schema, "next_pid", "next_comm");
  }
  return tracepoint;
}

/* Every record begins with its id, two bytes of flags and its thread. */
static const Tracepoint *tracepoint_of(TraceDat *dat, Cursor payload) {
  uint16_t id = cursor_u16(&payload);
  const Tracepoint *known = map_get_pointer(&dat->tracepoints, id);
  return known ? known : declare(dat, id);
}

static int32_t thread_of(Cursor payload) {
  cursor_skip(&payload, 4);
  int32_t tid = (int32_t)cursor_u32(&payload);
  return payload.failed ? NO_ID : tid;
}

static bool declare_those_that_occur(TraceDat *dat) {
  for (size_t i = 0; i < dat->file.extents.count; i++) {
    TracePages *pages = &dat->cpus[i];
    SourceStep step;
    tracedat_pages_rewind(pages, dat->file.extents.items[i]);
    while ((step = tracedat_pages_next(pages, &dat->file, &dat->memory)) == SOURCE_EVENT)
      if (!tracepoint_of(dat, pages->payload))
        return false;
    if (step == SOURCE_FAILED)
      return false;
  }
  return true;
}

/* ftrace's own formats are always saved, so they are declared as they occur. */
static bool declare_recorded(TraceDat *dat) {
  const TraceFormats *formats = &dat->file.formats;
  if (formats->by_id.count > CHOSEN_FORMATS)
    return declare_those_that_occur(dat);
  for (size_t id = 0, left = formats->by_id.count; left; id++) {
    const TraceFormat *format = tracefmt_find(formats, id);
    left -= format != NULL;
    if (format && strncmp(format->name, "ftrace:", strlen("ftrace:")) != 0 &&
        !declare(dat, format->id))
      return false;
  }
  return true;
}

static void describe_clock(Source *source, TraceDat *dat) {
  static const char *const in_ns[] = {"",     "local",    "global", "perf",
                                      "mono", "mono_raw", "boot",   "tai"};
  const TraceFile *file = &dat->file;
  dat->timed = file->tick_multiplier;
  for (size_t i = 0; i < COUNT_OF(in_ns); i++)
    dat->timed |= strcmp(file->clock, in_ns[i]) == 0;
  if (!dat->timed)
    source_warn(source,
                "its clock, %s, does not count nanoseconds, so its events have no times; record "
                "with `-C mono` or `--tsc2nsec`",
                file->clock);
  if (strcmp(file->clock, "mono") == 0)
    source->clock.to_monotonic = -file->time_offset;
}

static int64_t time_of(const TraceFile *file, uint64_t ticks) {
  if (file->tick_multiplier)
    ticks = (uint64_t)(__extension__(unsigned __int128) ticks * file->tick_multiplier >>
                       file->tick_shift);
  return time_add((int64_t)(ticks & INT64_MAX), file->time_offset);
}

static bool start_merge(Source *source, TraceDat *dat) {
  for (size_t i = 0; i < dat->file.extents.count; i++) {
    TracePages *pages = &dat->cpus[i];
    tracedat_pages_rewind(pages, dat->file.extents.items[i]);
    SourceStep step = tracedat_pages_next(pages, &dat->file, &dat->memory);
    if (step == SOURCE_FAILED)
      return false;
    if (step == SOURCE_EVENT &&
        !time_heap_push(&dat->heap, (TimeHeapItem){time_of(&dat->file, pages->ticks), i, pages}))
      return source_no_memory(source);
  }
  if (dat->timed && dat->heap.count)
    source_cover(source, dat->heap.items[0].time);
  source->lost = dat->file.overwritten;
  return true;
}

static bool read_header(Source *source, TraceFile *file) {
  const uint8_t *data = NULL;
  size_t size = reader_peek(source->reader, START_SIZE, &data);
  Cursor start = cursor_over(data, size, false);
  const char *version = tracefmt_read_start(&file->formats, &start);
  if (start.failed)
    return tracedat_unreadable(file, size, "the header");
  if (strcmp(version, "6") == 0)
    return tracedat_read_version6(file);
  if (strcmp(version, "7") == 0)
    return tracedat_read_version7(file, start);
  return source_fail(source, strlen(TRACEFMT_MAGIC),
                     "this is version %.16s of trace.dat, and gcm reads 6 and 7; give it the "
                     "output of `trace-cmd report`",
                     version);
}

static bool open_tracedat(Source *source) {
  TraceDat *dat = source->state = calloc(1, sizeof *dat);
  if (!dat)
    return source_no_memory(source);
  dat->file.source = dat->file.formats.source = source;
  source->clock = (SourceClock){NO_TIME, NO_TIME, 0, "record it with `trace-cmd record -C mono`"};
  if (!reader_make_seekable(source->reader) || !read_header(source, &dat->file))
    return false;
  describe_clock(source, dat);
  dat->cpus = calloc(dat->file.extents.count + 1, sizeof *dat->cpus);
  if (!dat->cpus)
    return source_no_memory(source);
  dat->gaps = tracefmt_declare_lost(source);
  return dat->gaps && tracefmt_name_idle(source) && declare_recorded(dat) &&
         start_merge(source, dat);
}

static bool advance(TraceDat *dat) {
  TracePages *pages = dat->heap.items[0].run;
  SourceStep step = tracedat_pages_next(pages, &dat->file, &dat->memory);
  if (step == SOURCE_EVENT)
    time_heap_advance(&dat->heap, time_of(&dat->file, pages->ticks));
  else
    time_heap_pop(&dat->heap);
  return step != SOURCE_FAILED;
}

/* The kernel's statistics and its pages tell of the same losses, and either may be missing. */
static void take_gap(Source *source, TraceDat *dat, TracePages *pages, Event *event) {
  bool counted = pages->lost != TRACEDAT_UNKNOWN_LOSS;
  dat->gap_size = counted ? value_integer(pages->lost) : value_nil();
  dat->lost_in_gaps += counted ? (uint64_t)pages->lost : 1;
  if (dat->lost_in_gaps > source->lost)
    source->lost = dat->lost_in_gaps;
  if (!counted && !dat->file.overwritten)
    source_warn(
        source,
        "the kernel did not count all the events that it lost, so their number is a lower bound");
  pages->lost = 0;
  event->schema = dat->gaps;
  event->payload = &dat->gap_size;
  event->size = sizeof dat->gap_size;
}

static bool take_record(Source *source, TraceDat *dat, const TracePages *pages, Event *event) {
  Recording *recording = source->recording;
  const Tracepoint *tracepoint = tracepoint_of(dat, pages->payload);
  if (!tracepoint)
    return false;
  event->schema = tracepoint->schema;
  event->tid = thread_of(pages->payload);
  event->payload = pages->payload.at;
  event->size = (uint32_t)cursor_left(&pages->payload);
  for (size_t i = 0; i < COUNT_OF(tracepoint->names) && tracepoint->names[i].tid; i++) {
    const NameFields *fields = &tracepoint->names[i];
    if (!tracefmt_name_thread(source, event_integer(recording, event, fields->tid, NO_ID),
                              event_read(recording, event, fields->name)))
      return false;
  }
  return true;
}

static SourceStep next_event(Source *source, Event *event) {
  TraceDat *dat = source->state;
  do {
    if (dat->top_given && !advance(dat))
      return SOURCE_FAILED;
    dat->top_given = false;
    if (!dat->heap.count)
      return SOURCE_END;
    TracePages *pages = dat->heap.items[0].run;
    *event = event_blank(NULL);
    event->cpu = pages->extent.cpu;
    if (dat->timed)
      source_cover(source, event->time = dat->heap.items[0].time);
    dat->top_given = !pages->lost;
    if (pages->lost)
      take_gap(source, dat, pages, event);
    else if (!take_record(source, dat, pages, event))
      return SOURCE_FAILED;
    event->schema->count++;
  } while (!event->schema->wanted);
  return SOURCE_EVENT;
}

static void close_tracedat(Source *source) {
  TraceDat *dat = source->state;
  if (!dat)
    return;
  for (size_t i = 0; dat->cpus && i < dat->file.extents.count; i++)
    array_free(&dat->cpus[i].buffer);
  free(dat->cpus);
  array_free(&dat->heap);
  map_free(&dat->tracepoints);
  tracedat_file_free(&dat->file);
  free(dat);
}

const SourceFormat tracedat_format = {"trace.dat", detect, open_tracedat, next_event,
                                      close_tracedat};
