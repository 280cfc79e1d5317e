#include "sources/perfdata/bookkeeping.h"

#include "sources/tracefmt/kernel.h"

enum { MISC_FILTERED_BY_BPF = 1 << 15 };

#define SLOT(name, kind, index)                                                                    \
  { name, kind, UNIT_NONE, FIELD_VALUE, index, 0, NULL }

static const Field comm_fields[] = {SLOT("comm", VALUE_TEXT, 0), SLOT("exec", VALUE_BOOLEAN, 1)};
static const Field task_fields[] = {SLOT("pid", VALUE_INTEGER, 0), SLOT("ppid", VALUE_INTEGER, 1),
                                    SLOT("tid", VALUE_INTEGER, 2), SLOT("ptid", VALUE_INTEGER, 3)};
static const Field switch_fields[] = {
    SLOT("out", VALUE_BOOLEAN, 0), SLOT("preempted", VALUE_BOOLEAN, 1),
    SLOT("next_prev_pid", VALUE_INTEGER, 2), SLOT("next_prev_tid", VALUE_INTEGER, 3)};

static const struct {
  uint32_t type;
  const char *name;
  const Field *fields;
  size_t field_count;
} kinds[] = {
    {PERF_RECORD_COMM, "PERF_RECORD_COMM", comm_fields, 2},
    {PERF_RECORD_FORK, "PERF_RECORD_FORK", task_fields, 4},
    {PERF_RECORD_EXIT, "PERF_RECORD_EXIT", task_fields, 4},
    {PERF_RECORD_SWITCH, "PERF_RECORD_SWITCH", switch_fields, 2},
    {PERF_RECORD_SWITCH_CPU_WIDE, "PERF_RECORD_SWITCH_CPU_WIDE", switch_fields, 4},
};

static bool name_thread(Source *source, int32_t pid, int32_t tid, const char *comm) {
  ThreadInfo *thread = tracefmt_thread(source, tid);
  if (thread)
    *thread = (ThreadInfo){pid, comm};
  return thread != NULL;
}

bool perfdata_bookkeeping_declare(PerfBookkeeping *books, PerfHeader *header) {
  Source *source = header->source;
  books->header = header;
  bool switches = false;
  for (size_t i = 0; i < header->attrs.list.count; i++)
    switches |= perfdata_has_flag(header->attrs.list.items[i], ATTR_CONTEXT_SWITCH);
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    Schema description = {.name = kinds[i].name,
                          .fields = kinds[i].fields,
                          .field_count = kinds[i].field_count,
                          .auxiliary = true};
    if ((switches || kinds[i].fields != switch_fields) &&
        !(books->schemas[kinds[i].type] = source_declare(source, &description)))
      return false;
  }
  return tracefmt_name_idle(source) &&
         (books->schemas[PERF_RECORD_LOST] = tracefmt_declare_lost(source));
}

uint64_t perfdata_bookkeeping_types(const PerfBookkeeping *books) {
  uint64_t types = 1 << PERF_RECORD_MMAP | 1 << PERF_RECORD_MMAP2 | 1 << PERF_RECORD_COMM |
                   1 << PERF_RECORD_FORK | 1 << PERF_RECORD_LOST | 1 << PERF_RECORD_LOST_SAMPLES |
                   1 << PERF_RECORD_THROTTLE;
  for (unsigned type = 0; type < RECORD_KERNEL_TYPES; type++)
    if (books->schemas[type] && books->schemas[type]->wanted)
      types |= UINT64_C(1) << type;
  return types;
}

static bool take_comm(PerfBookkeeping *books, const PerfRecord *record, Cursor *body,
                      Event *event) {
  Source *source = books->header->source;
  event->pid = (int32_t)cursor_u32(body);
  event->tid = (int32_t)cursor_u32(body);
  const char *comm = intern_string(&source->recording->strings, cursor_string(body));
  bool exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
  if (exec)
    perfdata_spaces_forget(&books->header->spaces, event->pid);
  books->values[0] = value_string(comm);
  books->values[1] = value_boolean(exec);
  return (comm || source_no_memory(source)) && name_thread(source, event->pid, event->tid, comm);
}

static bool take_task(PerfBookkeeping *books, const PerfItem *item, Cursor *body, bool made_up) {
  Source *source = books->header->source;
  int32_t ids[COUNT_OF(task_fields)];
  for (size_t i = 0; i < COUNT_OF(ids); i++) {
    ids[i] = (int32_t)cursor_u32(body);
    books->values[i] = value_integer(ids[i]);
  }
  int32_t pid = ids[0], parent_pid = ids[1], tid = ids[2], parent_tid = ids[3];
  if (item->record.type == PERF_RECORD_EXIT)
    return true;
  const ThreadInfo *parent = threads_find(&source->recording->threads, parent_tid);
  return name_thread(source, pid, tid, parent ? parent->comm : NULL) &&
         (made_up || pid == parent_pid ||
          perfdata_spaces_fork(&books->header->spaces, parent_pid, pid));
}

static void take_switch(PerfBookkeeping *books, const PerfRecord *record, Cursor *body) {
  books->values[0] = value_boolean(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
  books->values[1] = value_boolean(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
  if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
    books->values[2] = value_integer((int32_t)cursor_u32(body));
    books->values[3] = value_integer((int32_t)cursor_u32(body));
  }
}

/* When it stops, perf sums up in LOST_SAMPLES without a time what LOST has mostly told already. */
static void take_loss(PerfBookkeeping *books, const PerfItem *item, Cursor *body) {
  bool gap = item->record.type == PERF_RECORD_LOST;
  cursor_skip(body, gap ? 8 : 0);
  uint64_t lost = cursor_u64(body);
  if (gap)
    books->lost_in_gaps += lost;
  else if (!(item->record.misc & MISC_FILTERED_BY_BPF))
    *(item->time ? &books->lost_by_hardware : &books->lost_in_summary) += lost;
  books->values[0] = value_integer((int64_t)lost);
  books->header->source->lost =
      books->lost_by_hardware +
      (books->lost_in_gaps > books->lost_in_summary ? books->lost_in_gaps : books->lost_in_summary);
}

/* A throttled event stops counting until the next tick. With a frequency that is routine and brief,
 * as the kernel then lengthens the period. */
static void take_throttle(const PerfBookkeeping *books, const PerfAttr *attr) {
  if (attr->schema && !perfdata_has_flag(attr, ATTR_FREQ))
    source_warn(books->header->source,
                "the kernel throttled %s, so its total is too low; record it with a longer period",
                attr->schema->name);
}

static bool take(PerfBookkeeping *books, const PerfItem *item, Cursor *body, bool made_up,
                 Event *event) {
  const PerfRecord *record = &item->record;
  switch (record->type) {
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    return perfdata_spaces_map(&books->header->spaces, record);
  case PERF_RECORD_COMM:
    return take_comm(books, record, body, event);
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT:
    return take_task(books, item, body, made_up);
  case PERF_RECORD_LOST:
  case PERF_RECORD_LOST_SAMPLES:
    take_loss(books, item, body);
    return true;
  case PERF_RECORD_THROTTLE:
    take_throttle(books, item->attr);
    return true;
  default:
    take_switch(books, record, body);
    return true;
  }
}

PerfOutcome perfdata_bookkeeping_event(PerfBookkeeping *books, const PerfItem *item, Event *event) {
  const PerfRecord *record = &item->record;
  if (record->type == RECORD_BUILD_ID)
    return perfdata_spaces_add_build_id(&books->header->spaces, record) ? OUTCOME_NOTHING
                                                                        : OUTCOME_FAILED;
  Schema *schema = books->schemas[record->type];
  *event = event_blank(schema);
  event->time = item->time ? item->time : books->header->source->start;
  event->payload = books->values;
  event->size = sizeof books->values;

  /* perf describes the tasks that it found running as if they had just been forked. */
  const PerfPlaces *back = &item->attr->trailer;
  bool made_up = !item->time && back->time;
  size_t size = record->size;
  if (!made_up)
    perfdata_place_event(record, back->tid ? size - back->tid : 0, back->cpu ? size - back->cpu : 0,
                         event);
  Cursor body = perfdata_record_body(record);
  if (!take(books, item, &body, made_up, event))
    return OUTCOME_FAILED;
  if (body.failed)
    return OUTCOME_MALFORMED;
  return schema && schema->wanted && !(made_up && record->type == PERF_RECORD_FORK)
             ? OUTCOME_EVENT
             : OUTCOME_NOTHING;
}
