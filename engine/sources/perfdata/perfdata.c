#include "sources/perfdata/perfdata.h"

#include <inttypes.h>
#include <time.h>

#include "sources/perfdata/ahead.h"
#include "sources/perfdata/bookkeeping.h"
#include "sources/perfdata/directory.h"
#include "sources/perfdata/order.h"

/* Below this many bytes a second thread costs more than it saves. */
enum { WORTH_A_THREAD = 2 << 20 };

/* The Errors at the ends of the scanner and the order keep apart what each thread writes. */
typedef struct PerfData {
  PerfScanner scanner;
  PerfHeader header;
  PerfStore store;
  PerfOrder order;
  PerfSamples samples;
  PerfBookkeeping books;
  PerfAhead *ahead;
  bool started;
  PerfBatch batch; /* the latest */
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
  if (!array_push(&perf->scanner.inputs, input))
    return source_no_memory(source);
  return (!header->in_directory || perfdata_claim_directory(source, &perf->scanner)) &&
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
  perf->order.attrs = &perf->header.attrs;
  perf->order.store = &perf->store;
  perf->order.settled = -1;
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
  return source->recording->may_use_threads && !source->recording->follow && size >= WORTH_A_THREAD;
}

/* Only now is it known what is wanted. */
static bool start(Source *source, PerfData *perf) {
  PerfAttrs *attrs = &perf->header.attrs;
  for (size_t i = 0; i < attrs->list.count; i++) {
    PerfAttr *attr = attrs->list.items[i];
    attr->kept = attr->reads_counters || (attr->schema && attr->schema->wanted);
  }
  attrs->kept_types = perfdata_bookkeeping_types(&perf->books);
  PerfScanner *scanner = &perf->scanner;
  scanner->big_endian = attrs->big_endian;
  scanner->described_until = perf->header.described_until;
  if (!perfdata_sifter_start(&scanner->sifter, attrs, &perf->store, &scanner->error))
    return source_no_memory(source);
  if (is_worth_a_thread(source, scanner))
    perf->ahead = perfdata_ahead_start(scanner);
  perf->started = true;
  return true;
}

static bool pass_on(Source *source, const PerfData *perf, const Error *error) {
  const char *sibling = perf->scanner.inputs.items[perf->batch.input].sibling;
  if (error->status == GCM_NO_MEMORY)
    return source_no_memory(source);
  if (sibling)
    return source_fail(source, perf->batch.offset, "in %s, %s", sibling, error->message);
  return source_fail(source, perf->batch.offset, "%s", error->message);
}

/* Samples that read counters are counted as they are delivered. */
static void publish_counts(PerfData *perf) {
  const PerfAttrs *attrs = &perf->header.attrs;
  _Atomic uint64_t *counts = perf->scanner.sifter.counts;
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
  for (size_t i = 0; i < perf->scanner.inputs.count; i++) {
    const PerfInput *input = &perf->scanner.inputs.items[i];
    if (input->cut || reader_was_cut(input->reader))
      source_cut(source, input->offset, input->sibling ? input->sibling : "its records");
  }
  uint64_t strays = perf->scanner.sifter.counts[perfdata_count_index(&perf->header.attrs, NULL)];
  if (strays)
    source_warn(source,
                "%" PRIu64 " samples belong to no event that the file describes and were left out",
                strays);
}

static bool take_batch(Source *source, PerfData *perf) {
  PerfBatch *batch = &perf->batch;
  if (!perf->ahead)
    perf->scanner.follow = source->recording->follow;
  *batch = perf->ahead ? perfdata_ahead_take(perf->ahead) : perfdata_scan(&perf->scanner);
  if (!perfdata_order_add(&perf->order, batch->segments))
    return source_no_memory(source);
  if (batch->state == SCAN_FAILED)
    return pass_on(source, perf, &perf->scanner.error);
  publish_counts(perf);
  /* Nothing goes out before the start is known, unless the records have no times at all. */
  if (batch->settled >= batch->first && source->start == NO_TIME && batch->last)
    source->start = batch->first;
  if (source->start != NO_TIME || batch->state == SCAN_END ||
      !perf->header.attrs.first->sample.time)
    perf->order.settled = batch->settled;
  if (batch->last)
    source->end = batch->last;
  /* The reader is bypassed, but progress is measured by it. */
  const PerfInput *input = &perf->scanner.inputs.items[batch->input];
  if (input->descriptor != PERFDATA_NO_DESCRIPTOR)
    reader_seek(input->reader, batch->offset);
  if (batch->state == SCAN_END)
    report_flaws(source, perf);
  return !error_failed(&source->recording->error);
}

/* Gives SOURCE_EVENT when more records may be settled. */
static SourceStep read_on(Source *source, PerfData *perf) {
  if (error_failed(&perf->order.error)) {
    pass_on(source, perf, &perf->order.error);
    return SOURCE_FAILED;
  }
  if (perf->batch.state == SCAN_END || !recording_goes_on(source->recording))
    return SOURCE_END;
  if (perf->batch.state == SCAN_IDLE) {
    perf->batch.state = SCAN_MORE;
    return SOURCE_IDLE;
  }
  if (!perf->header.complete && !describe(source, perf))
    return SOURCE_FAILED;
  if (!perf->header.complete)
    return SOURCE_IDLE;
  return (perf->started || start(source, perf)) && take_batch(source, perf) ? SOURCE_EVENT
                                                                            : SOURCE_FAILED;
}

static PerfOutcome decode(Source *source, PerfData *perf, const PerfItem *item, Event *event) {
  PerfOutcome outcome = item->record.type == PERF_RECORD_SAMPLE
                            ? perfdata_sample_event(&perf->samples, item, event)
                            : perfdata_bookkeeping_event(&perf->books, item, event);
  if (outcome == OUTCOME_MALFORMED)
    source_fail(source, perf->batch.offset,
                "an earlier record, of type %u and time %" PRId64
                ", is shorter than its contents; the file is damaged",
                item->record.type, item->time);
  return outcome;
}

static SourceStep next_event(Source *source, Event *event) {
  PerfData *perf = source->state;
  for (;;) {
    PerfOutcome outcome;
    const PerfItem *item;
    if (perfdata_sample_has_members(&perf->samples)) {
      outcome = perfdata_sample_next_member(&perf->samples, event);
    } else if ((item = perfdata_order_next(&perf->order))) {
      outcome = decode(source, perf, item, event);
    } else {
      SourceStep step = read_on(source, perf);
      if (step != SOURCE_EVENT)
        return step;
      continue;
    }
    if (outcome != OUTCOME_NOTHING)
      return outcome == OUTCOME_EVENT ? SOURCE_EVENT : SOURCE_FAILED;
  }
}

static void close_perfdata(Source *source) {
  PerfData *perf = source->state;
  if (!perf)
    return;
  perfdata_ahead_stop(perf->ahead);
  perfdata_order_free(&perf->order);
  perfdata_scanner_free(&perf->scanner);
  perfdata_store_close(&perf->store);
  perfdata_samples_free(&perf->samples);
  perfdata_header_free(&perf->header);
  free(perf);
}

const SourceFormat perfdata_format = {"perf", perfdata_detect, open_perfdata, next_event,
                                      close_perfdata};
