#include "sources/tracejson/window.h"

/* Some 25,000 events, several times what a writer's buffers put out of order. */
enum { WINDOW_BYTES = 8 * 1024 * 1024 };

bool tracejson_hold(TraceWindow *window, const TraceObject *object, Schema *schema, int64_t time) {
  size_t size = sizeof(HeldEvent) + object->whole.size;
  HeldEvent *held = malloc(size);
  if (!held || !time_heap_push(&window->heap, (TimeHeapItem){time, window->added++, held})) {
    free(held);
    return false;
  }
  *held = (HeldEvent){.schema = schema, .time = time, .size = size};
  memcpy(held->text, object->whole.text, object->whole.size);
  for (size_t i = 0; i < MEMBER_COUNT; i++)
    if (object->members[i].text) {
      held->members[i].offset = (uint32_t)(object->members[i].text - object->whole.text);
      held->members[i].size = (uint32_t)object->members[i].size;
    }
  window->bytes += size;
  return true;
}

bool tracejson_window_is_full(const TraceWindow *window) {
  return window->bytes >= WINDOW_BYTES;
}

HeldEvent *tracejson_release(TraceWindow *window) {
  if (!window->heap.count)
    return NULL;
  HeldEvent *earliest = window->heap.items[0].run;
  time_heap_pop(&window->heap);
  window->bytes -= earliest->size;
  return earliest;
}

void tracejson_window_free(TraceWindow *window) {
  for (size_t i = 0; i < window->heap.count; i++)
    free(window->heap.items[i].run);
  array_free(&window->heap);
}
