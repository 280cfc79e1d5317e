#include "sources/perfdata/perfdata.h"

#include <inttypes.h>
#include <time.h>

#include "base/thread.h"
#include "sources/perfdata/bookkeeping.h"
#include "sources/perfdata/directory.h"
#include "sources/perfdata/stream.h"

/* Below this many bytes a second thread costs more than it saves. */
enum { WORTH_A_THREAD = 2 << 20 };
/* For the records that wait to be ordered. Scripts that keep the threads' history need memory of
 * their own, and are slow enough that there is time to read records twice. */
enum { MEMORY_BUDGET = 30 << 20, BUDGET_BESIDE_HISTORY = 12 << 20 };

/* How many entries to read ahead, since their records are in the other thread's cache. */
enum { PREFETCH = 16 };

typedef struct PerfData {
  const PerfEntry *next; /* up to `end`, what is left of the latest batch */
  const PerfEntry *end;
  PerfItem item; /* being delivered */
  PerfScanState state;
  PerfProgress progress;
  bool started;
  PerfSamples samples;
  PerfBookkeeping books;
  PerfHeader header;
  CacheGap gap;
  PerfStream stream; /* a second thread may have it */
} PerfData;

static void describe_clock(Source *source, const PerfAttr *attr) {
  bool chosen = perfdata_has_flag(attr, ATTR_USE_CLOCKID);
  if (chosen && attr->clock == CLOCK_MONOTONIC)
    source->clock.to_monotonic = 0;
  if (chosen && attr->clock == CLOCK_REALTIME)
    source->clock.to_unix = source->clock.unix_error = 0;
}

static bool describe(Source *source, PerfData *perf) {
  PerfHeader *header = &perf->header;
  if (!perfdata_read_header(header))
    return false;
  if (!header->complete)
    return true;
  describe_clock(source, header->attrs.first);
  PerfInput input = {
      .reader = source->reader, .descriptor = header->descriptor, .end = header->data_end};
  perfdata_input_skip(&input, header->data_start);
  if (!array_push(&perf->stream.scanner.inputs, input))
    return source_no_memory(source);
  return (!header->in_directory || perfdata_open_directory(source, &perf->stream.scanner)) &&
         perfdata_samples_declare(&perf->samples, header) &&
         perfdata_bookkeeping_declare(&perf->books, header);
}

static bool open_perfdata(Source *source) {
  PerfData *perf = source->state = calloc(1, sizeof *perf);
  if (!perf)
    return source_no_memory(source);
  source->clock =
      (SourceClock){NO_TIME, NO_TIME, 0, "record it with `perf record -k CLOCK_MONOTONIC`"};
  perf->header.source = source;
  return describe(source, perf);
}

static bool is_worth_a_thread(const Source *source, const PerfScanner *scanner) {
  uint64_t size = 0;
  for (size_t i = 0; i < scanner->inputs.count; i++) {
    uint64_t done, total;
    if (scanner->inputs.items[i].descriptor == PERFDATA_NO_DESCRIPTOR)
      return false;
    reader_progress(scanner->inputs.items[i].reader, &done, &total);
    size += total;
  }
  return source->recording->may_use_threads && !source->recording->follow &&
         thread_is_worthwhile(size, WORTH_A_THREAD);
}

/* The stream starts at the first read, since only then is it known which events are wanted. */
static bool start(Source *source, PerfData *perf) {
  PerfAttrs *attrs = &perf->header.attrs;
  for (size_t i = 0; i < attrs->list.count; i++) {
    PerfAttr *attr = attrs->list.items[i];
    attr->kept = attr->reads_counters || (attr->schema && attr->schema->wanted);
  }
  attrs->kept_types = perfdata_bookkeeping_types(&perf->books);
  PerfScanner *scanner = &perf->stream.scanner;
  scanner->described_until = perf->header.described_until;
  perf->stream.store.budget =
      source->recording->wants_states ? BUDGET_BESIDE_HISTORY : MEMORY_BUDGET;
  perf->started = true;
  return perfdata_stream_start(&perf->stream, attrs, is_worth_a_thread(source, scanner)) ||
         source_no_memory(source);
}

static bool pass_on(Source *source, const PerfData *perf, const Error *error) {
  const char *sibling = perf->stream.scanner.inputs.items[perf->progress.input].sibling;
  if (error->status == GCM_NO_MEMORY)
    return source_no_memory(source);
  if (sibling)
    return source_fail(source, perf->progress.offset, "in %s, %s", sibling, error->message);
  return source_fail(source, perf->progress.offset, "%s", error->message);
}

/* Samples that read counters are counted as they are delivered. */
static void publish_counts(PerfData *perf) {
  const PerfAttrs *attrs = &perf->header.attrs;
  _Atomic uint64_t *counts = perf->stream.scanner.prefilter.counts;
  for (size_t type = 0; type < RECORD_KERNEL_TYPES; type++)
    if (perf->books.schemas[type])
      perf->books.schemas[type]->count = counts[type];
  for (size_t i = 0; i < attrs->list.count; i++) {
    const PerfAttr *attr = attrs->list.items[i];
    uint64_t count = counts[perfdata_count_index(attrs, attr)];
    if (attr->schema && count && !attr->reads_counters)
      attr->schema->count = count;
  }
}

static void report_flaws(Source *source, const PerfData *perf) {
  for (size_t i = 0; i < perf->stream.scanner.inputs.count; i++) {
    const PerfInput *input = &perf->stream.scanner.inputs.items[i];
    if (input->cut || reader_was_cut(input->reader))
      source_cut(source, input->offset, input->sibling ? input->sibling : "its records");
  }
  uint64_t strays =
      perf->stream.scanner.prefilter.counts[perfdata_count_index(&perf->header.attrs, NULL)];
  if (strays)
    source_warn(source,
                "%" PRIu64 " samples belong to no event that the file describes and were left out",
                strays);
}

static bool take_batch(Source *source, PerfData *perf) {
  if (!perf->stream.threaded)
    perf->stream.scanner.follow = source->recording->follow;
  const PerfBatch *batch = perfdata_stream_next(&perf->stream);
  bool moved = batch->progress.offset != perf->progress.offset ||
               batch->progress.input != perf->progress.input;
  perf->state = batch->state;
  perf->progress = batch->progress;
  if (batch->state == SCAN_FAILED)
    return pass_on(source, perf, batch->error);
  perf->next = batch->records.entries;
  perf->end = perf->next + batch->records.count;
  if (moved)
    publish_counts(perf);
  source->start = batch->start;
  if (batch->progress.last)
    source->end = batch->progress.last;
  /* The reader is bypassed, but progress is measured by it. */
  const PerfInput *input = &perf->stream.scanner.inputs.items[batch->progress.input];
  if (input->descriptor != PERFDATA_NO_DESCRIPTOR)
    reader_seek(input->reader, batch->progress.offset);
  if (batch->state == SCAN_END)
    report_flaws(source, perf);
  return !error_failed(&source->recording->error);
}

/* Gives SOURCE_EVENT when there is another batch. */
static SourceStep read_on(Source *source, PerfData *perf) {
  if (perf->state == SCAN_END) {
    perfdata_stream_free(&perf->stream); /* The results need its memory next. */
    return SOURCE_END;
  }
  if (!recording_goes_on(source->recording))
    return SOURCE_END;
  if (perf->state == SCAN_IDLE) {
    perf->state = SCAN_MORE;
    return SOURCE_IDLE;
  }
  if (!perf->header.complete && !describe(source, perf))
    return SOURCE_FAILED;
  if (!perf->header.complete)
    return SOURCE_IDLE;
  return (perf->started || start(source, perf)) && take_batch(source, perf) ? SOURCE_EVENT
                                                                            : SOURCE_FAILED;
}

static SourceStep refuse_item(Source *source, const PerfData *perf) {
  source_fail(source, perf->progress.offset,
              "an earlier record, of type %u and time %" PRId64
              ", is shorter than its contents; the file is damaged",
              perf->item.record.type, perf->item.time);
  return SOURCE_FAILED;
}

static inline PerfEntry take_entry(PerfData *perf) {
  const PerfEntry *entry = perf->next++;
  if (perf->end - entry > PREFETCH) {
    __builtin_prefetch(entry[PREFETCH].packed);
    __builtin_prefetch((const char *)entry[PREFETCH].packed + CACHE_LINE);
  }
  return *entry;
}

static inline void fill_tracepoint(const PerfData *perf, PerfEntry entry, Event *event) {
  const PerfPacked *packed = entry.packed;
  *event = (Event){.schema = perf->header.attrs.list.items[packed->attr]->schema,
                   .time = entry.time ? entry.time : NO_TIME,
                   .pid = packed->pid,
                   .tid = packed->tid,
                   .cpu = packed->cpu,
                   .size = packed->size,
                   .payload = packed->bytes};
}

static PerfOutcome decode(PerfData *perf, PerfEntry entry, Event *event) {
  const PerfAttrs *attrs = &perf->header.attrs;
  const PerfPacked *packed = entry.packed;
  if (perfdata_is_payload(packed)) {
    fill_tracepoint(perf, entry, event);
    return OUTCOME_EVENT;
  }
  PerfItem *item = &perf->item;
  *item = (PerfItem){.record.type = PERF_RECORD_SAMPLE,
                     .attr = attrs->list.items[packed->attr],
                     .time = entry.time};
  if (packed->size == PACKED_TOO_SHORT)
    return OUTCOME_MALFORMED;
  item->record = perfdata_record_at(packed->bytes, attrs->big_endian);
  if (item->record.type == PERF_RECORD_SAMPLE)
    return perfdata_sample_event(&perf->samples, item, event);
  return perfdata_bookkeeping_event(&perf->books, item, event);
}

static __attribute__((noinline)) SourceStep next_of_any_kind(Source *source, Event *event) {
  PerfData *perf = source->state;
  PerfOutcome outcome = OUTCOME_NOTHING;
  while (outcome == OUTCOME_NOTHING) {
    if (perfdata_sample_has_members(&perf->samples)) {
      outcome = perfdata_sample_next_member(&perf->samples, event);
    } else if (perf->next != perf->end) {
      outcome = decode(perf, take_entry(perf), event);
    } else {
      SourceStep step = read_on(source, perf);
      if (step != SOURCE_EVENT)
        return step;
    }
  }
  if (outcome == OUTCOME_MALFORMED)
    return refuse_item(source, perf);
  return outcome == OUTCOME_EVENT ? SOURCE_EVENT : SOURCE_FAILED;
}

/* A tracepoint without a stack, as the scheduler's are, takes the short way. */
static SourceStep next_event(Source *source, Event *event) {
  PerfData *perf = source->state;
  if (perf->next == perf->end || !perfdata_is_payload(perf->next->packed) ||
      perfdata_sample_has_members(&perf->samples))
    return next_of_any_kind(source, event);
  fill_tracepoint(perf, take_entry(perf), event);
  return SOURCE_EVENT;
}

static void close_perfdata(Source *source) {
  PerfData *perf = source->state;
  if (!perf)
    return;
  perfdata_stream_free(&perf->stream);
  perfdata_samples_free(&perf->samples);
  perfdata_header_free(&perf->header);
  free(perf);
}

const SourceFormat perfdata_format = {"perf", perfdata_detect, open_perfdata, next_event,
                                      close_perfdata};
