#include "sources/gotrace/order.h"

enum { STATUS_RUNNING = 2, STATUS_IN_SYSCALL = 3 };

/* Most records don't name their goroutine: it is the one that their thread last started.
 * False for a type that never changes it. */
static inline bool follow_goroutine(GoStream *stream) {
  GoRecord *record = &stream->record;
  record->goroutine = stream->goroutine;
  switch (record->type) {
  case GO_START:
  case GO_CREATE_SYSCALL:
    record->goroutine = stream->goroutine = record->arguments[0];
    break;
  case GO_SWITCH:
  case GO_SWITCH_DESTROY:
    stream->goroutine = record->arguments[0];
    break;
  case GO_STATUS:
  case GO_STATUS_STACK:
    if (record->arguments[2] == STATUS_RUNNING ||
        (record->arguments[2] == STATUS_IN_SYSCALL && record->arguments[1] == record->thread))
      record->goroutine = stream->goroutine = record->arguments[0];
    break;
  case GO_STOP:
  case GO_BLOCK:
  case GO_DESTROY:
  case GO_DESTROY_SYSCALL:
  case GO_SYSCALL_END_BLOCKED:
    stream->goroutine = 0;
    break;
  default:
    return false;
  }
  return true;
}

static SourceStep fail_at(const GoGeneration *generation, const GoStream *stream,
                          const uint8_t *record, const char *what) {
  const GoBatch *batch = &generation->batches.items[stream->next - 1];
  uint64_t offset = (uint64_t)(record - generation->data.items) - batch->offset;
  source_fail(generation->source, batch->file_offset + offset,
              "a record of type %u %s; the Go trace is damaged, so record it again", *record, what);
  return SOURCE_FAILED;
}

/* Nearly every record is an event that nobody wants and that leaves the goroutine alone. */
static Cursor count_unwanted(const GoOrder *order, Cursor ahead, uint64_t *ticks) {
  enum { LONGEST = 1 + (1 + GO_ARGUMENT_LIMIT) * VARINT_SIZE_LIMIT };
  uint64_t now = *ticks;
  while (cursor_left(&ahead) >= LONGEST && order->unwanted[*ahead.at].count) {
    const GoUnwanted *type = &order->unwanted[*ahead.at];
    Cursor record = cursor_over(ahead.at + 1, LONGEST - 1, false);
    uint64_t delta = cursor_varint(&record);
    const uint8_t *arguments = record.at;
    for (size_t left = type->arguments; left && !record.failed;)
      left -= cursor_u8(&record) < 0x80;
    /* A longer run of bytes may hide a number that is too long, which the full decoder refuses. */
    if (record.failed || (size_t)(record.at - arguments) >= type->arguments + VARINT_SIZE_LIMIT)
      break;
    now += delta;
    ++*type->count;
    ahead.at = record.at;
  }
  *ticks = now;
  return ahead;
}

static SourceStep find_in_batch(GoOrder *order, GoGeneration *generation, GoStream *stream) {
  GoRecord *record = &stream->record;
  Cursor cursor = stream->cursor;
  while (cursor = count_unwanted(order, cursor, &record->ticks), cursor_left(&cursor)) {
    const uint8_t *start = cursor.at;
    uint8_t type = record->type = cursor_u8(&cursor);
    Schema *schema = type < GO_TYPE_COUNT ? generation->schemas[type] : NULL;
    if (!schema || !gotrace_types[type].timed)
      return fail_at(generation, stream, start, "is no event of this format");
    record->ticks += cursor_varint(&cursor);
    gotrace_read_arguments(&cursor, record);
    if (cursor.failed)
      return fail_at(generation, stream, start,
                     "runs past the end of its batch, or has too long a number");
    if (!follow_goroutine(stream) && !schema->wanted)
      order->unwanted[type] = (GoUnwanted){&schema->count, gotrace_types[type].count};
    schema->count++;
    if (schema->wanted) {
      stream->cursor = cursor;
      return SOURCE_EVENT;
    }
  }
  return SOURCE_END;
}

static SourceStep advance_thread(GoOrder *order, GoGeneration *generation, GoStream *stream) {
  SourceStep step;
  while ((step = find_in_batch(order, generation, stream)) == SOURCE_END) {
    if (stream->record.ticks > order->last_ticks)
      order->last_ticks = stream->record.ticks;
    if (stream->next == stream->end)
      break;
    const GoBatch *batch = &generation->batches.items[stream->next++];
    stream->cursor = cursor_over(generation->data.items + batch->offset, batch->size, false);
    stream->record.ticks = batch->ticks;
  }
  return step;
}

static SourceStep advance_loose(const GoGeneration *generation, GoStream *stream) {
  while (stream->next < stream->end) {
    stream->record = generation->loose.items[stream->next++];
    if (generation->schemas[stream->record.type]->wanted)
      return SOURCE_EVENT;
  }
  return SOURCE_END;
}

static SourceStep advance(GoOrder *order, GoGeneration *generation, GoStream *stream) {
  return stream->loose ? advance_loose(generation, stream)
                       : advance_thread(order, generation, stream);
}

static int compare(uint64_t left, uint64_t right) {
  return (left > right) - (left < right);
}

static int by_thread(const void *left, const void *right) {
  const GoBatch *a = left, *b = right;
  return a->thread != b->thread ? compare(a->thread, b->thread) : compare(a->offset, b->offset);
}

static int by_ticks(const void *left, const void *right) {
  return compare(((const GoRecord *)left)->ticks, ((const GoRecord *)right)->ticks);
}

/* A thread that is silent in a generation announces its goroutine again before it next writes. */
static bool remember_goroutines(GoOrder *order) {
  map_clear(&order->goroutines);
  for (size_t i = 0; i < order->streams.count; i++) {
    const GoStream *stream = &order->streams.items[i];
    if (stream->goroutine && !map_put(&order->goroutines, stream->record.thread, stream->goroutine))
      return false;
  }
  return true;
}

static bool make_streams(GoOrder *order, GoGeneration *generation) {
  GoBatch *batches = generation->batches.items;
  if (generation->batches.count)
    qsort(batches, generation->batches.count, sizeof *batches, by_thread);
  if (generation->loose.count)
    qsort(generation->loose.items, generation->loose.count, sizeof(GoRecord), by_ticks);
  order->streams.count = 0;
  if (!array_push(&order->streams, (GoStream){.loose = true, .end = generation->loose.count}))
    return false;
  for (size_t first = 0, end = 0; first < generation->batches.count; first = end) {
    uint64_t thread = batches[first].thread;
    while (end < generation->batches.count && batches[end].thread == thread)
      end++;
    GoStream stream = {.record.thread = thread,
                       .next = first,
                       .end = end,
                       .cursor = cursor_over(NULL, 0, false),
                       .goroutine = map_get(&order->goroutines, thread)};
    if (!array_push(&order->streams, stream))
      return false;
  }
  return true;
}

bool gotrace_order_start(GoOrder *order, GoGeneration *generation) {
  order->heap.count = 0;
  order->delivered = false;
  memset(order->unwanted, 0, sizeof order->unwanted);
  if (!remember_goroutines(order) || !make_streams(order, generation))
    return source_no_memory(generation->source);
  for (size_t i = 0; i < order->streams.count; i++) {
    GoStream *stream = &order->streams.items[i];
    SourceStep step = advance(order, generation, stream);
    if (step == SOURCE_FAILED)
      return false;
    TimeHeapItem item = {(int64_t)stream->record.ticks, i, stream};
    if (step == SOURCE_EVENT && !time_heap_push(&order->heap, item))
      return source_no_memory(generation->source);
  }
  return true;
}

SourceStep gotrace_order_next(GoOrder *order, GoGeneration *generation, const GoRecord **record) {
  if (order->delivered) {
    GoStream *stream = order->heap.items[0].run;
    SourceStep step = advance(order, generation, stream);
    if (step == SOURCE_FAILED)
      return step;
    if (step == SOURCE_END)
      time_heap_pop(&order->heap);
    else
      time_heap_advance(&order->heap, (int64_t)stream->record.ticks);
  }
  order->delivered = order->heap.count > 0;
  if (!order->delivered)
    return SOURCE_END;
  *record = &((const GoStream *)order->heap.items[0].run)->record;
  return SOURCE_EVENT;
}

void gotrace_order_free(GoOrder *order) {
  array_free(&order->streams);
  array_free(&order->heap);
  map_free(&order->goroutines);
}
