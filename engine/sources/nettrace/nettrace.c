#include "sources/nettrace/nettrace.h"

#include <inttypes.h>

#include "core/recording.h"
#include "sources/nettrace/payload.h"
#include "sources/nettrace/queue.h"
#include "sources/nettrace/rows.h"
#include "sources/nettrace/stacks.h"
#include "sources/nettrace/threads.h"
#include "sources/nettrace/types.h"

/* A file that never promises order is ordered in pieces of this size. */
enum { WAITING_BYTES_LIMIT = 256 << 20 };

typedef struct Nettrace {
  Source *source;
  NetFile file;
  NetTypes types;
  NetThreads threads;
  NetStacks stacks;
  NetQueue queue;
  Schema *gap;
  int64_t settled;     /* in ticks: nothing older is still to be read */
  bool stacks_expired; /* once the queue is empty */
  bool ended;
} Nettrace;

static const Stack *read_stack(const Event *event) {
  Nettrace *trace = event->schema->source->state;
  const NetRecord *record = event->record;
  return record->stack ? nettrace_stack_resolve(&trace->stacks, record->stack, record->pid) : NULL;
}

static const SchemaOps OPS = {nettrace_read_field, read_stack, nettrace_field_symbol};

static int64_t to_ns(const Nettrace *trace, int64_t ticks) {
  return time_from_ticks(ticks, trace->file.ticks_per_second);
}

static bool enqueue(Nettrace *trace, NetRow row, Schema *schema) {
  const NetThread *thread = nettrace_thread(&trace->threads, row.thread);
  if (!thread)
    return false;
  NetRecord record = {
      .ticks = (int64_t)(row.ticks & INT64_MAX),
      .schema = schema,
      .stack = map_get_pointer(&trace->stacks.by_id, row.stack_id),
      .pid = thread->pid,
      .tid = thread->tid,
      .cpu = row.cpu > INT32_MAX ? NO_ID : (int32_t)row.cpu,
      .size = row.size,
      .comm = thread->comm,
  };
  if (row.version == 3 && !(record.stack = nettrace_stack_copy(&trace->stacks, row.stack)))
    return false;
  return nettrace_queue_add(&trace->queue, &record, row.payload) || source_no_memory(trace->source);
}

/* Counts what a thread lost before this row, and tells those who pair its events. */
static bool note_gap(Nettrace *trace, NetRow row, NetThread *capturer) {
  uint32_t lost = nettrace_thread_skip_to(&trace->threads, capturer, row.sequence - 1);
  if (lost == 0)
    return true;
  trace->gap->count++;
  NetRow gap = {.ticks = row.ticks,
                .thread = row.capture_thread,
                .cpu = row.cpu,
                .size = sizeof lost,
                .payload = (const uint8_t *)&lost};
  return !trace->gap->wanted || enqueue(trace, gap, trace->gap);
}

static const NetType *find_type(Nettrace *trace, const NetBlock *block, uint32_t id) {
  const NetType *type = map_get_pointer(&trace->types.by_id, id);
  if (!type)
    source_fail(trace->source, block->offset,
                "an event has type %" PRIu32 ", which nothing describes; the file is damaged", id);
  return type;
}

static bool read_events(Nettrace *trace, const NetBlock *block) {
  const NetType *type = NULL;
  uint32_t type_id = 0;
  NetThread *capturer = NULL;
  uint64_t capturer_key = 0;
  uint64_t latest = 0;
  NetRow row = nettrace_rows(&trace->file, block->body);
  while (nettrace_next_row(&row)) {
    if (row.metadata_id != type_id || !type) {
      if (row.metadata_id == 0 && row.version == 3)
        continue;
      type_id = row.metadata_id;
      if (!(type = find_type(trace, block, type_id)))
        return false;
    }
    if (row.capture_thread != capturer_key || !capturer) {
      capturer_key = row.capture_thread;
      if (!(capturer = nettrace_thread(&trace->threads, capturer_key)))
        return false;
    }
    if (row.sequence != capturer->sequence + 1 && !note_gap(trace, row, capturer))
      return false;

    Schema *schema =
        type->variant ? nettrace_variant_schema(type, row.payload, row.size) : type->schema;
    schema->count++;
    if (row.sorted)
      trace->settled = (int64_t)(row.ticks & INT64_MAX);
    if (!schema->wanted && !type->variant)
      schema->count += nettrace_skip_repeats(&row);
    else if (schema->wanted && !enqueue(trace, row, schema))
      return false;
    capturer->sequence = row.sequence;
    latest = row.ticks > latest ? row.ticks : latest;
  }
  if (row.rest.failed || latest > INT64_MAX)
    return source_fail(trace->source, block->offset,
                       "an event runs past the end of its block or has an impossible time; the "
                       "file is damaged");
  if (to_ns(trace, (int64_t)latest) > trace->source->end)
    trace->source->end = to_ns(trace, (int64_t)latest);
  return true;
}

static void settle_all(Nettrace *trace) {
  trace->settled = INT64_MAX;
  trace->stacks_expired = true;
}

static bool read_block(Nettrace *trace, const NetBlock *block) {
  switch (block->kind) {
  case NET_BLOCK_END:
    trace->ended = true;
    settle_all(trace);
    return true;
  case NET_BLOCK_EVENTS:
    if (trace->file.version > 3)
      return read_events(trace, block);
    settle_all(trace); /* format 3 is written in order, with its metadata among the events */
    return nettrace_types_add(&trace->types, block) && read_events(trace, block);
  case NET_BLOCK_METADATA:
    return nettrace_types_add(&trace->types, block);
  case NET_BLOCK_STACKS:
    return nettrace_stacks_add(&trace->stacks, block);
  case NET_BLOCK_SEQUENCE_POINT:
    settle_all(trace);
    return nettrace_threads_read(&trace->threads, block);
  default:
    return !nettrace_is_about_threads(block) || nettrace_threads_read(&trace->threads, block);
  }
}

/* Reads one more block; SOURCE_EVENT says that the queue may have something to give now. */
static SourceStep advance(Nettrace *trace) {
  Source *source = trace->source;
  nettrace_queue_tidy(&trace->queue);
  if (trace->stacks_expired)
    nettrace_stacks_forget(&trace->stacks);
  trace->stacks_expired = false;
  trace->settled = -1;

  NetBlock block;
  NetStatus status = nettrace_read_block(&trace->file, &block);
  if (status == NET_BAD)
    source_fail(source, block.offset, "%s", trace->file.problem);
  if (error_failed(&source->recording->error))
    return SOURCE_FAILED;
  if (status == NET_SHORT) {
    if (source->recording->follow)
      return SOURCE_IDLE;
    source_cut(source, block.offset, "the stream of blocks");
    block.kind = NET_BLOCK_END;
  }
  if (!read_block(trace, &block))
    return SOURCE_FAILED;
  source->lost = trace->threads.lost;
  if (trace->queue.waiting_bytes > WAITING_BYTES_LIMIT)
    trace->settled = INT64_MAX;
  return SOURCE_EVENT;
}

static SourceStep next_event(Source *source, Event *event) {
  Nettrace *trace = source->state;
  const NetRecord *record;
  while (!(record = nettrace_queue_take(&trace->queue, trace->settled))) {
    SourceStep step = trace->ended ? SOURCE_END : advance(trace);
    if (step != SOURCE_EVENT)
      return step;
  }
  *event = (Event){
      .schema = record->schema,
      .time = to_ns(trace, record->ticks),
      .pid = record->pid,
      .tid = record->tid,
      .cpu = record->cpu,
      .size = record->size,
      .payload = record + 1,
      .record = record,
      .comm = record->comm,
  };
  return SOURCE_EVENT;
}

static void describe_clock(Nettrace *trace) {
  Source *source = trace->source;
  const NetFile *file = &trace->file;
  source->start = source->end = to_ns(trace, file->sync_ticks);
  source->clock = (SourceClock){
      /* On Linux the runtime stamps with CLOCK_MONOTONIC; Windows counts at other rates. */
      .to_monotonic = file->ticks_per_second == NS_PER_SECOND ? 0 : NO_TIME,
      .to_unix =
          file->sync_unix == NO_TIME ? NO_TIME : time_between(source->start, file->sync_unix),
      .unix_error = NS_PER_SECOND / 1000,
      .advice = "record the .NET trace on Linux, beside `perf record -k CLOCK_MONOTONIC`",
  };
}

static bool open_trace(Source *source) {
  Nettrace *trace = calloc(1, sizeof *trace);
  if (!trace)
    return source_no_memory(source);
  source->state = trace;
  trace->source = source;
  trace->file.reader = source->reader;
  NetStatus status = nettrace_read_header(&trace->file);
  if (status != NET_OK)
    return source_fail(source, 0, "%s",
                       status == NET_BAD ? trace->file.problem
                                         : "the file ends inside its header; record it again");
  trace->types = (NetTypes){.source = source, .file = &trace->file, .ops = &OPS};
  trace->threads = (NetThreads){.source = source, .file = &trace->file};
  trace->stacks = (NetStacks){.source = source, .pointer_size = trace->file.pointer_size};
  source->rank = RANK_TRACE;
  describe_clock(trace);

  static const Field LOST = {"lost", VALUE_INTEGER, UNIT_COUNT, FIELD_UNSIGNED, 0, 4, NULL};
  trace->gap = source_declare(source, &(Schema){.name = "EventPipe/Lost",
                                                .fields = &LOST,
                                                .field_count = 1,
                                                .big_endian = HOST_IS_BIG_ENDIAN,
                                                .auxiliary = true});
  return trace->gap != NULL;
}

static void close_trace(Source *source) {
  Nettrace *trace = source->state;
  if (!trace)
    return;
  nettrace_types_free(&trace->types);
  nettrace_threads_free(&trace->threads);
  nettrace_stacks_free(&trace->stacks);
  nettrace_queue_free(&trace->queue);
  free(trace);
}

static bool detect(Source *source, const uint8_t *head, size_t size) {
  (void)source;
  return nettrace_has_magic(head, size);
}

const SourceFormat nettrace_format = {"nettrace", detect, open_trace, next_event, close_trace};
