#include "sources/perfdata/samples.h"

enum { SLOT_PERIOD, SLOT_IP, SLOT_ADDR };
enum { FORMAT_LOST = 1 << 4 };

static const Field counter_fields[] = {
    {"period", VALUE_INTEGER, UNIT_COUNT, FIELD_VALUE, SLOT_PERIOD, 0, NULL},
    {"ip", VALUE_INTEGER, UNIT_ADDRESS, FIELD_VALUE, SLOT_IP, 0, NULL},
    {"addr", VALUE_INTEGER, UNIT_ADDRESS, FIELD_VALUE, SLOT_ADDR, 0, NULL},
};

static const Stack *stack_of(const Event *event, Cursor chain) {
  const PerfSamples *samples = event->record;
  int mode = samples->item->record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  return perfdata_spaces_stack(&samples->header->spaces, event->pid, mode, chain);
}

/* A sample that has shrunk to its payload has no record. */
static const Stack *callchain_stack(const Event *event) {
  const PerfSamples *samples = event->record;
  return samples && samples->has_callchain ? stack_of(event, samples->callchain) : NULL;
}

/* Without a callchain, the sampled address is the one frame. */
static const Stack *counter_stack(const Event *event) {
  const PerfSamples *samples = event->record;
  const Stack *stack = callchain_stack(event);
  size_t ip_at = samples->item->attr->sample.ip;
  Cursor ip = perfdata_record_from(&samples->item->record, ip_at);
  return stack || !ip_at ? stack : stack_of(event, cursor_slice(&ip, 8));
}

static const SchemaOps tracepoint_ops = {tracefmt_read, callchain_stack, tracefmt_symbol};
static const SchemaOps counter_ops = {.stack = counter_stack};

static Schema *declare(PerfHeader *header, const PerfAttr *attr) {
  bool tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
  if (tracepoint && (!attr->name || tracefmt_find(&header->formats, attr->config)))
    return tracefmt_declare(&header->formats, attr->config, &tracepoint_ops);
  if (tracepoint) {
    source_warn(header->source, "the format of %s is missing, so its events have no fields",
                attr->name);
    return source_declare(header->source, &(Schema){.name = attr->name, .ops = &tracepoint_ops});
  }
  char name[64];
  perfdata_default_name(attr, name, sizeof name);
  return source_declare(header->source,
                        &(Schema){.name = attr->name ? attr->name : name,
                                  .fields = counter_fields,
                                  .field_count = attr->sample.addr ? SLOT_ADDR + 1 : SLOT_ADDR,
                                  .ops = &counter_ops,
                                  .counter = true});
}

bool perfdata_samples_declare(PerfSamples *samples, PerfHeader *header) {
  samples->header = header;
  for (size_t i = 0; i < header->attrs.list.count; i++) {
    PerfAttr *attr = header->attrs.list.items[i];
    bool dummy = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
    if (!dummy && !(attr->schema = declare(header, attr)))
      return false;
  }
  return true;
}

/* The size of the two times of enabling and running, as far as they are read. */
static size_t times_size(uint64_t format) {
  return (format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 8 : 0) +
         (format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 8 : 0);
}

/* The size of what follows a counter's value. */
static size_t labels_size(uint64_t format) {
  return (format & PERF_FORMAT_ID ? 8 : 0) + (format & FORMAT_LOST ? 8 : 0);
}

PER_RECORD Cursor take_array(Cursor *cursor, uint64_t count, size_t item_size) {
  return cursor_slice(cursor, count <= UINT16_MAX ? count * item_size : UINT64_MAX);
}

PER_RECORD Cursor take_totals(Cursor *cursor, uint64_t format) {
  if (!(format & PERF_FORMAT_GROUP))
    return cursor_slice(cursor, 8 + times_size(format) + labels_size(format));
  uint64_t count = cursor_u64(cursor);
  cursor_skip(cursor, times_size(format));
  return take_array(cursor, count, 8 + labels_size(format));
}

static Value sampled(const PerfItem *item, size_t place) {
  return place ? value_integer((int64_t)perfdata_record_u64(&item->record, place)) : value_nil();
}

static void fill_event(PerfSamples *samples, Schema *schema, Event *event) {
  const PerfItem *item = samples->item;
  const PerfAttr *attr = item->attr;
  *event = event_blank(schema);
  event->time = item->time ? item->time : NO_TIME;
  perfdata_place_event(&item->record, attr->sample.tid, attr->sample.cpu, event);
  event->record = samples;
  if (schema->counter) {
    bool fixed = !attr->sample.period && !perfdata_has_flag(attr, ATTR_FREQ);
    samples->values[SLOT_PERIOD] =
        fixed ? value_integer((int64_t)attr->period) : sampled(item, attr->sample.period);
    samples->values[SLOT_IP] = sampled(item, attr->sample.ip);
    samples->values[SLOT_ADDR] = sampled(item, attr->sample.addr);
    event->payload = samples->values;
    event->size = sizeof samples->values;
  } else if (schema == attr->schema) {
    event->payload = samples->raw;
    event->size = samples->raw_size;
  }
}

PerfOutcome perfdata_sample_next_member(PerfSamples *samples, Event *event) {
  const PerfAttr *leader = samples->item->attr;
  uint64_t format = leader->read_format;
  uint64_t total = cursor_u64(&samples->totals);
  cursor_skip(&samples->totals, format & PERF_FORMAT_GROUP ? 0 : times_size(format));
  Cursor labels = cursor_slice(&samples->totals, labels_size(format));
  uint64_t id = cursor_u64(&labels);
  const PerfAttr *member = map_get_pointer(&samples->header->attrs.by_id, id);
  if (!member || !member->schema)
    return OUTCOME_NOTHING;
  fill_event(samples, member->schema, event);
  /* An inherited counter has a total for each thread. */
  uint64_t key =
      perfdata_has_flag(leader, ATTR_INHERIT) ? id ^ (uint64_t)(uint32_t)event->tid << 40 : id;
  uint64_t last = map_get(&samples->last_totals, key);
  if (total == last || !total)
    return OUTCOME_NOTHING;
  if (!map_put(&samples->last_totals, key, total)) {
    source_no_memory(samples->header->source);
    return OUTCOME_FAILED;
  }
  samples->values[SLOT_PERIOD] = value_integer((int64_t)(total > last ? total - last : total));
  member->schema->count++;
  return member->schema->wanted ? OUTCOME_EVENT : OUTCOME_NOTHING;
}

PerfOutcome perfdata_sample_event(PerfSamples *samples, const PerfItem *item, Event *event) {
  const PerfAttr *attr = item->attr;
  uint64_t has = attr->sample_type;
  Cursor rest = perfdata_record_from(&item->record, attr->sample.size);
  samples->item = item;
  if (has & PERF_SAMPLE_READ) {
    Cursor totals = take_totals(&rest, attr->read_format);
    if (attr->reads_counters)
      samples->totals = totals;
  }
  samples->has_callchain = has & PERF_SAMPLE_CALLCHAIN;
  if (samples->has_callchain)
    samples->callchain = take_array(&rest, cursor_u64(&rest), 8);
  samples->raw_size = has & PERF_SAMPLE_RAW ? cursor_u32(&rest) : 0;
  samples->raw = cursor_take(&rest, samples->raw_size);
  if (rest.failed)
    return OUTCOME_MALFORMED;
  if (attr->reads_counters)
    return OUTCOME_NOTHING;
  fill_event(samples, attr->schema, event);
  return OUTCOME_EVENT;
}

void perfdata_samples_free(PerfSamples *samples) {
  map_free(&samples->last_totals);
}
