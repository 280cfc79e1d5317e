/* Who gets which events. Subscribers are bound to each schema once, when it is declared. */
#pragma once

#include "base/intern.h"
#include "core/event.h"

typedef struct Subscriber Subscriber;

/* One subscriber's way of handling one schema; a subscriber embeds it in its own struct. */
struct Binding {
  /* False stops the run, with the recording's error set. */
  bool (*handle)(Binding *binding, const Event *event);
  int64_t shortest; /* it does nothing with a shorter span, so a stage need not make one */
};

struct Subscriber {
  const char *pattern; /* a type name, or a glob with `*` and `?` */
  /* Resolves fields and sets *binding, allocated in recording->arena, or leaves it NULL to pass
   * on this schema. False is a failure, with the error set. */
  bool (*bind)(Subscriber *subscriber, Schema *schema, Binding **binding);
  bool first; /* runs before ordinary subscribers, as stages do */
};

typedef struct EventQueue {
  ARRAY(Event) events;
  size_t taken;
  Arena payloads;
} EventQueue;

typedef struct Dispatch {
  Interner type_names; /* each has its EventType attached */
  ARRAY(EventType *) types;
  ARRAY(Schema *) schemas;
  ARRAY(Subscriber *) subscribers;
  EventQueue emitted;
  const Event *current; /* being handled, or NULL */
  const Event *root;    /* the source's event that led to it */
} Dispatch;

enum { SCHEMA_LIMIT = 1 << 16, EMITTED_PER_EVENT_LIMIT = 1 << 22 };

/* These return false or NULL with the recording's error set. */
bool dispatch_subscribe(Recording *recording, Subscriber *subscriber);
Schema *dispatch_declare(Recording *recording, Source *source, const Schema *description);
/* Delivers what scripts have emitted, and what that leads to. */
bool dispatch_drain(Recording *recording);

/* Hands an event to some of its subscribers at once. It must not be called while a script is
 * running. */
static inline bool dispatch_deliver_to(Dispatch *dispatch, const Event *event,
                                       const Bindings *bindings) {
  const Event *outer = dispatch->current;
  bool handled = true;
  dispatch->current = event;
  for (size_t i = 0; handled && i < bindings->count; i++)
    handled = bindings->items[i]->handle(bindings->items[i], event);
  dispatch->current = outer;
  return handled;
}

/* The same for all of them. Stages emit with it. */
static inline bool dispatch_deliver(Dispatch *dispatch, const Event *event) {
  return dispatch_deliver_to(dispatch, event, &event->schema->bindings);
}

/* NULL if no schema has this name. */
EventType *dispatch_find_type(const Dispatch *dispatch, const char *name);
bool glob_matches(const char *pattern, const char *name);
void dispatch_free(Dispatch *dispatch);
void event_queue_free(EventQueue *queue);
