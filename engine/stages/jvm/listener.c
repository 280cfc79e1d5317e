#include "stages/jvm/listener.h"

typedef struct Subscription {
  Subscriber subscriber;
  Processes *processes;
  const Listener *listener;
  const char *const *names;
} Subscription;

typedef struct Handler {
  Binding binding;
  const Subscription *subscription;
  const Field *fields[];
} Handler;

static Process *process_of(Processes *processes, const Event *event) {
  int32_t pid = processes->by_file ? NO_ID : event->pid;
  Process **link = &processes->first;
  while (*link && ((*link)->source != event->source || (*link)->pid != pid))
    link = &(*link)->next;
  if (!*link && (*link = arena_alloc(&processes->recording->arena, 1, processes->size)) != NULL)
    **link = (Process){.recording = processes->recording,
                       .stage = processes->stage,
                       .source = event->source,
                       .pid = pid};
  return *link;
}

static bool handle(Binding *binding, const Event *event) {
  const Handler *handler = (const Handler *)binding;
  const Subscription *subscription = handler->subscription;
  Process *process = process_of(subscription->processes, event);
  if (!process)
    return error_no_memory(&subscription->processes->recording->error);
  const Listener *listener = subscription->listener;
  process->event = event;
  bool handled = listener->handle(&(Raw){process, event, handler->fields, listener->detail});
  process->event = NULL;
  return handled;
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  const Subscription *subscription = (const Subscription *)subscriber;
  Recording *recording = subscription->processes->recording;
  if (!schema->source)
    return true;
  size_t count = 0;
  while (subscription->names[count])
    count++;
  Handler *handler = arena_alloc(&recording->arena, 1, sizeof *handler + count * sizeof(Field *));
  if (!handler)
    return error_no_memory(&recording->error);
  handler->binding.handle = handle;
  handler->subscription = subscription;
  for (size_t i = 0; i < count; i++)
    handler->fields[i] = schema_field(schema, subscription->names[i]);
  schema->once_per_thread += subscription->listener->detail == ONCE_PER_THREAD;
  *binding = &handler->binding;
  return true;
}

bool jvm_listen(Processes *processes, const Listener *listeners, const char *const *names) {
  Recording *recording = processes->recording;
  for (const Listener *listener = listeners; listener->type; listener++) {
    Subscription *subscription = arena_alloc(&recording->arena, 1, sizeof *subscription);
    if (!subscription)
      return error_no_memory(&recording->error);
    *subscription =
        (Subscription){{.pattern = listener->type, .bind = bind}, processes, listener, names};
    if (!dispatch_subscribe(recording, &subscription->subscriber))
      return false;
  }
  return true;
}

static bool has_schema(const Process *process, const EventType *type, uint64_t least_count) {
  for (size_t i = 0; type && i < type->schemas.count; i++) {
    const Schema *schema = type->schemas.items[i];
    if (schema->source == process->source && schema->count >= least_count)
      return true;
  }
  return false;
}

bool jvm_declares(const Process *process, const EventType *type) {
  return has_schema(process, type, 0);
}

bool jvm_occurs(const Process *process, const EventType *type) {
  return has_schema(process, type, 1);
}
