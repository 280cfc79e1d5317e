#include "sources/tracejson/window.h"

/* Some 25,000 events, several times what a writer's buffers put out of order. */
enum { WINDOW_BYTES = 8 * 1024 * 1024 };

static bool is_before(const HeldEvent *a, const HeldEvent *b) {
  return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

bool tracejson_hold(TraceWindow *window, const TraceObject *object, Schema *schema, int64_t time) {
  size_t size = sizeof(HeldEvent) + object->whole.size;
  HeldEvent *held = array_reserve(&window->heap, 1) ? malloc(size) : NULL;
  if (!held)
    return false;
  *held = (HeldEvent){.schema = schema, .time = time, .sequence = window->added++, .size = size};
  memcpy(held->text, object->whole.text, object->whole.size);
  for (size_t i = 0; i < MEMBER_COUNT; i++)
    if (object->members[i].text) {
      held->members[i].offset = (uint32_t)(object->members[i].text - object->whole.text);
      held->members[i].size = (uint32_t)object->members[i].size;
    }
  window->bytes += size;

  HeldEvent **heap = window->heap.items;
  size_t at = window->heap.count++;
  for (; at && is_before(held, heap[(at - 1) / 2]); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = held;
  return true;
}

bool tracejson_window_is_full(const TraceWindow *window) {
  return window->bytes >= WINDOW_BYTES;
}

HeldEvent *tracejson_release(TraceWindow *window) {
  if (!window->heap.count)
    return NULL;
  HeldEvent **heap = window->heap.items;
  size_t count = --window->heap.count, at = 0;
  HeldEvent *earliest = heap[0], *last = heap[count];
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && is_before(heap[child + 1], heap[child]))
      child++;
    if (!is_before(heap[child], last))
      break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  window->bytes -= earliest->size;
  return earliest;
}

void tracejson_window_free(TraceWindow *window) {
  for (size_t i = 0; i < window->heap.count; i++)
    free(window->heap.items[i]);
  array_free(&window->heap);
}
