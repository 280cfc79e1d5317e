#include "sources/gotrace/gotrace.h"

#include "core/recording.h"
#include "sources/gotrace/order.h"

enum {
  HEADER_SIZE = 16,
  OLDEST_VERSION = 22,
  NEWEST_VERSION = 26,
  /* Everywhere but on Windows, a tick is 64 ns of the monotonic clock. */
  MONOTONIC_FREQUENCY = 15625000,
  /* The runtime reads its clocks one after the other, and may be preempted in between. */
  SNAPSHOT_ERROR_NS = 100000,
};

typedef struct GoTrace {
  GoGeneration generation;
  GoOrder order;
  Schema *incomplete; /* announces a generation that the file holds only part of */
  bool ordered;       /* `order` has been started on the generation */
  int64_t now;
} GoTrace;

/* The NN of a header "go 1.NN trace", or 0. */
static unsigned header_version(const uint8_t *head, size_t size) {
  Cursor cursor = cursor_over(head, size, false);
  const uint8_t *prefix = cursor_take(&cursor, 5);
  if (!prefix || memcmp(prefix, "go 1.", 5) != 0)
    return 0;
  unsigned version = 0;
  uint8_t byte;
  while ((byte = cursor_u8(&cursor)) >= '0' && byte <= '9' && version < 100)
    version = version * 10 + (byte - '0');
  const uint8_t *suffix = cursor_take(&cursor, sizeof "trace");
  return byte == ' ' && suffix && memcmp(suffix, "trace", sizeof "trace") == 0 ? version : 0;
}

static bool detect(Source *source, const uint8_t *head, size_t size) {
  (void)source;
  return header_version(head, size) != 0;
}

static GoGeneration *generation_of(const Event *event) {
  return &((GoTrace *)event->schema->source->state)->generation;
}

static Value read_field(const Event *event, const Field *field) {
  const GoRecord *record = event->record;
  const GoRecordType *type = &gotrace_types[record->type];
  if (field->offset == type->count)
    return record->goroutine ? value_integer((int64_t)record->goroutine) : value_nil();
  uint64_t argument = record->arguments[field->offset];
  if (field->kind == VALUE_TEXT)
    return gotrace_string(generation_of(event), argument);
  if (field->kind == VALUE_STACK)
    return value_stack(gotrace_stack(generation_of(event), argument));
  return value_integer((int64_t)argument);
}

/* The event's own stack is its last: GoCreate has the new goroutine's before it. */
static const Stack *read_stack(const Event *event) {
  const GoRecord *record = event->record;
  const char *kinds = gotrace_types[record->type].kinds;
  const char *own = strrchr(kinds, GO_STACK_ID);
  return own ? gotrace_stack(generation_of(event), record->arguments[own - kinds]) : NULL;
}

static const SchemaOps record_ops = {.read = read_field, .stack = read_stack};

static Schema *declare_type(Source *source, const GoRecordType *type) {
  Field fields[GO_ARGUMENT_LIMIT + 1];
  for (uint32_t i = 0; i < type->count; i++) {
    char kind = type->kinds[i];
    fields[i] = (Field){.name = type->arguments[i],
                        .kind = kind == GO_STRING_ID  ? VALUE_TEXT
                                : kind == GO_STACK_ID ? VALUE_STACK
                                                      : VALUE_INTEGER,
                        .unit = kind == GO_BYTES ? UNIT_BYTES : UNIT_NONE,
                        .offset = i};
  }
  fields[type->count] = (Field){.name = "goroutine", .kind = VALUE_INTEGER, .offset = type->count};
  Schema description = {.name = type->name,
                        .fields = fields,
                        .field_count = (size_t)type->count + type->timed,
                        .ops = &record_ops};
  return source_declare(source, &description);
}

static bool declare_types(Source *source, GoTrace *trace) {
  for (size_t i = 0; i < GO_TYPE_COUNT; i++) {
    const GoRecordType *type = &gotrace_types[i];
    if (type->name && type->since <= trace->generation.version &&
        !(trace->generation.schemas[i] = declare_type(source, type)))
      return false;
  }
  trace->incomplete =
      source_declare(source, &(Schema){.name = "IncompleteGeneration", .auxiliary = true});
  return trace->incomplete != NULL;
}

static int64_t time_of(const GoGeneration *generation, uint64_t ticks) {
  if (ticks >= INT64_MAX / (NS_PER_SECOND / MONOTONIC_FREQUENCY))
    return INT64_MAX;
  if (generation->frequency == MONOTONIC_FREQUENCY)
    return (int64_t)ticks * (NS_PER_SECOND / MONOTONIC_FREQUENCY);
  return time_from_ticks((int64_t)ticks, generation->frequency);
}

static void describe_clock(Source *source, GoGeneration *generation) {
  if (!generation->frequency) {
    generation->frequency = MONOTONIC_FREQUENCY;
    if (generation->batches.count)
      source_warn(source, "the clock's frequency is missing, so a tick is taken as 64 ns, which "
                          "is right on every system but Windows");
  }
  source->clock.advice = "a Go trace joins with `perf record -k CLOCK_MONOTONIC`, and from Go "
                         "1.25 on with files that have the time of day";
  if (generation->frequency == MONOTONIC_FREQUENCY)
    source->clock.to_monotonic = 0;
  if (generation->has_snapshot) {
    int64_t taken = time_of(generation, generation->snapshot.ticks);
    source->clock.to_unix = time_between(taken, generation->snapshot.unix_time);
    source->clock.unix_error = SNAPSHOT_ERROR_NS;
  }
  if (generation->batches.count)
    source_cover(source, time_of(generation, generation->first_ticks));
}

static bool check_version(Source *source, unsigned version) {
  if (version < OLDEST_VERSION)
    return source_fail(source, 0,
                       "this is a Go 1.%u execution trace, and gcm reads those of Go 1.22 and "
                       "later: build with a newer Go, or run with GODEBUG=gctrace=1 and give gcm "
                       "that log",
                       version);
  if (version > NEWEST_VERSION)
    return source_fail(source, 0,
                       "this is a Go 1.%u execution trace, and gcm knows the formats up to 1.%d: "
                       "update gcm, or run with GODEBUG=gctrace=1 and give gcm that log",
                       version, NEWEST_VERSION);
  return true;
}

static bool open_trace(Source *source) {
  const uint8_t *head;
  size_t size = reader_peek(source->reader, HEADER_SIZE, &head);
  unsigned version = header_version(head, size);
  if (!check_version(source, version))
    return false;
  reader_consume(source->reader, size < HEADER_SIZE ? size : HEADER_SIZE);
  GoTrace *trace = source->state = calloc(1, sizeof *trace);
  if (!trace)
    return source_no_memory(source);
  trace->generation.source = source;
  trace->generation.version = version;
  source->rank = RANK_TRACE;
  if (!declare_types(source, trace) || gotrace_load(&trace->generation) == SOURCE_FAILED)
    return false;
  describe_clock(source, &trace->generation);
  return true;
}

/* Generations overlap by a few microseconds, and tables have no time of their own. */
static void advance_clock(GoTrace *trace, uint64_t ticks) {
  int64_t time = time_of(&trace->generation, ticks);
  if (time > trace->now)
    trace->now = time;
}

static void fill_event(Source *source, GoTrace *trace, const GoRecord *record, Event *event) {
  advance_clock(trace, record->ticks);
  *event = event_blank(trace->generation.schemas[record->type]);
  event->time = trace->now;
  event->record = record;
  if (record->thread > INT32_MAX)
    return;
  event->tid = (int32_t)record->thread;
  /* The trace has no pid, but a kernel trace beside it knows the thread's. */
  const ThreadInfo *thread = threads_find(&source->recording->threads, event->tid);
  if (thread)
    event->pid = thread->pid;
}

static SourceStep start_generation(GoTrace *trace, Event *event) {
  GoGeneration *generation = &trace->generation;
  trace->ordered = generation->subscribed = true;
  if (!gotrace_order_start(&trace->order, generation))
    return SOURCE_FAILED;
  if (generation->batches.count)
    advance_clock(trace, generation->first_ticks);
  if (generation->complete || !generation->batches.count)
    return SOURCE_END;
  trace->incomplete->count++;
  *event = event_blank(trace->incomplete);
  event->time = trace->now;
  return trace->incomplete->wanted ? SOURCE_EVENT : SOURCE_END;
}

static SourceStep next_event(Source *source, Event *event) {
  GoTrace *trace = source->state;
  for (;;) {
    SourceStep step = trace->ordered ? SOURCE_END : start_generation(trace, event);
    if (step != SOURCE_END)
      return step;
    const GoRecord *record;
    step = gotrace_order_next(&trace->order, &trace->generation, &record);
    if (step == SOURCE_EVENT)
      fill_event(source, trace, record, event);
    if (step != SOURCE_END)
      return step;
    if (trace->generation.batches.count)
      source_cover(source, time_of(&trace->generation, trace->order.last_ticks));
    step = gotrace_load(&trace->generation);
    if (step != SOURCE_EVENT)
      return step;
    trace->ordered = false;
  }
}

static void close_trace(Source *source) {
  GoTrace *trace = source->state;
  if (!trace)
    return;
  gotrace_generation_free(&trace->generation);
  gotrace_order_free(&trace->order);
  free(trace);
}

const SourceFormat gotrace_format = {
    .kind = "go-trace",
    .detect = detect,
    .open = open_trace,
    .next = next_event,
    .close = close_trace,
};
