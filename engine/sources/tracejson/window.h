/* Holds wanted events back until they can be delivered in time order. Writers keep a buffer for
 * each thread, and an event with a duration is written where it starts but known when it ends. */
#pragma once

#include "base/heap.h"
#include "core/event.h"
#include "sources/tracejson/stream.h"

typedef struct HeldEvent {
  Schema *schema;
  int64_t time;
  struct {
    uint32_t offset;
    uint32_t size; /* 0: absent */
  } members[MEMBER_COUNT];
  size_t size;
  char text[];
} HeldEvent;

typedef struct TraceWindow {
  TimeHeap heap; /* ties go by the order in the file */
  size_t bytes;
  uint64_t added;
} TraceWindow;

/* Copies the object. False without memory. */
bool tracejson_hold(TraceWindow *window, const TraceObject *object, Schema *schema, int64_t time);
bool tracejson_window_is_full(const TraceWindow *window);
/* The earliest event, which the caller frees; NULL if there is none. */
HeldEvent *tracejson_release(TraceWindow *window);
void tracejson_window_free(TraceWindow *window);

static inline JsonText held_member(const HeldEvent *held, TraceMember member) {
  return (JsonText){held->text + held->members[member].offset, held->members[member].size};
}
