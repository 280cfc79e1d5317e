#include "os/meter.h"

#include <errno.h>
#include <time.h>

#include "base/time.h"

bool meter_add(Meter *meter, struct perf_event_attr *attrs, size_t count, EventRefusal *refusal) {
  *refusal = (EventRefusal){.code = ENOMEM};
  if (!array_reserve(&meter->groups, 1) || !array_reserve(&meter->at_start, count))
    return false;
  for (size_t i = 0; i < count; i++) {
    attrs[i].inherit = true;
    attrs[i].read_format =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
  }
  attrs[0].disabled = true;
  attrs[0].enable_on_exec = meter->command != 0;
  EventTarget target = {.tids = meter->command ? &meter->command : &meter->subject,
                        .tid_count = 1,
                        .cpus = EVENTS_ANY_CPU};
  EventList *events = events_open(attrs, count, true, target, refusal);
  if (!events)
    return false;
  if (!meter->command) {
    events_close_on_exec(events);
    events_enable(events);
  }
  meter->groups.items[meter->groups.count++] = (MeterGroup){events, meter->at_start.count};
  meter->at_start.count += count;
  return true;
}

int64_t meter_allocated(const Meter *meter) {
  return meter && meter->allocated ? meter->allocated() : 0;
}

int meter_start(Meter *meter) {
  if (!array_reserve(&meter->measurements, 1) ||
      !array_reserve(&meter->readings, meter->at_start.count))
    return ENOMEM;
  /* Touched now, or meter_stop would count the page fault. */
  for (size_t i = 0; i < meter->at_start.count; i++)
    meter->readings.items[meter->readings.count + i] = (EventReading){0};
  if (meter->reads_usage && !usage_read(meter->subject, meter->current.usage))
    return ESRCH;
  for (size_t i = 0; i < meter->groups.count; i++) {
    MeterGroup group = meter->groups.items[i];
    int failure = events_read(group.events, meter->at_start.items + group.first);
    if (failure)
      return failure;
  }
  meter->running = true;
  meter->current.allocated = meter_allocated(meter);
  meter->current.start = time_now();
  return 0;
}

int meter_stop(Meter *meter, int64_t ops) {
  Measurement measurement = {.start = meter->current.start, .end = time_now(), .ops = ops};
  measurement.allocated = meter_allocated(meter) - meter->current.allocated;
  meter->running = false;
  for (size_t i = meter->groups.count; i-- > 0;) {
    MeterGroup group = meter->groups.items[i];
    int failure =
        events_read(group.events, meter->readings.items + meter->readings.count + group.first);
    if (failure)
      return failure;
  }
  if (meter->reads_usage) {
    if (!usage_read(meter->subject, measurement.usage))
      return ESRCH;
    for (int field = 0; field < USAGE_FIELDS; field++)
      measurement.usage[field] -= meter->current.usage[field];
  }
  for (size_t i = 0; i < meter->at_start.count; i++) {
    EventReading *reading = &meter->readings.items[meter->readings.count++];
    reading->value -= meter->at_start.items[i].value;
    reading->enabled -= meter->at_start.items[i].enabled;
    reading->running -= meter->at_start.items[i].running;
  }
  meter->measurements.items[meter->measurements.count++] = measurement;
  return 0;
}

void meter_drop_measurement(Meter *meter) {
  meter->measurements.count--;
  meter->readings.count -= meter->at_start.count;
}

void meter_free(Meter *meter) {
  for (size_t i = 0; i < meter->groups.count; i++)
    events_close(meter->groups.items[i].events);
  array_free(&meter->groups);
  array_free(&meter->at_start);
  array_free(&meter->measurements);
  array_free(&meter->readings);
  *meter = (Meter){0};
}
