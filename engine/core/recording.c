#include "core/recording.h"

#include <stdio.h>
#include <string.h>

enum { NAMES_MIB_LIMIT = 512, STACKS_MIB_LIMIT = 4096 };

/* Whoever is refused reports a lack of memory, but the first error stays. */
static bool is_within(Recording *recording, uint64_t size, int mib_limit, const char *what) {
  if (size >> 20 < (uint64_t)mib_limit)
    return true;
  size_t inputs = recording->sources.count;
  return error_set(&recording->error, GCM_BAD_INPUT,
                   "%s%s: has more than the limit of %d MiB of distinct %s; record a shorter time",
                   inputs ? recording->sources.items[0]->path : "the script",
                   inputs > 1 ? " with the other files" : "", mib_limit, what);
}

static bool may_keep_names(void *recording, uint64_t size) {
  return is_within(recording, size, NAMES_MIB_LIMIT, "names");
}

static bool may_keep_stacks(void *recording, uint64_t size) {
  return is_within(recording, size, STACKS_MIB_LIMIT, "stacks");
}

Recording *recording_new(const Components *components) {
  Recording *recording = calloc(1, sizeof *recording);
  if (!recording)
    return NULL;
  recording->components = components;
  recording->start = recording->end = recording->now = recording->to_unix = NO_TIME;
  recording->scopes.from = INT64_MIN;
  recording->scopes.to = INT64_MAX;
  recording->scopes.plain = true;
  recording->strings = (Interner){.may_grow = may_keep_names, .context = recording};
  recording->stacks.stacks = (Interner){.may_grow = may_keep_stacks, .context = recording};
  recording->owner = pthread_self();
  return recording;
}

void recording_free(Recording *recording) {
  if (!recording)
    return;
  recording->stopped = true;
  for (size_t i = 0; i < recording->sources.count; i++)
    source_free(recording->sources.items[i]);
  for (size_t i = 0; i < recording->stages.count; i++)
    recording->stages.items[i].kind->free(recording->stages.items[i].state);
  array_free(&recording->sources);
  array_free(&recording->stages);
  array_free(&recording->asked_stages);
  array_free(&recording->warnings);
  array_free(&recording->open_files);
  dispatch_free(&recording->dispatch);
  event_queue_free(&recording->pushed);
  scopes_free(&recording->scopes);
  links_free(&recording->links);
  threads_free(&recording->threads);
  if (recording->symbols)
    recording->free_symbols(recording->symbols);
  stacks_free(&recording->stacks);
  interner_free(&recording->strings);
  arena_free(&recording->scratch);
  arena_free(&recording->arena);
  free(recording);
}

bool recording_goes_on(Recording *recording) {
  if (!recording->stopped && recording->go_on && pthread_equal(recording->owner, pthread_self()) &&
      !recording->go_on(recording))
    recording->stopped = true;
  return !recording->stopped;
}

Schema *recording_uniform(const Recording *recording, const char *type) {
  const EventType *found = dispatch_find_type(&recording->dispatch, type);
  for (size_t i = 0; found && i < found->schemas.count; i++)
    if (!found->schemas.items[i]->source)
      return found->schemas.items[i];
  return NULL;
}

bool recording_supplies(Recording *recording, const char *type) {
  EventType *found = dispatch_find_type(&recording->dispatch, type);
  if (!found)
    return error_set(&recording->error, GCM_USAGE, "no event type `%s` is declared", type);
  found->supplied = true;
  return true;
}

bool recording_asks_for_stage(const Recording *recording, const char *name) {
  for (size_t i = 0; i < recording->asked_stages.count; i++)
    if (strcmp(recording->asked_stages.items[i], name) == 0)
      return true;
  return false;
}

void *recording_stage(const Recording *recording, const StageKind *kind) {
  for (size_t i = 0; i < recording->stages.count; i++)
    if (recording->stages.items[i].kind == kind)
      return recording->stages.items[i].state;
  return NULL;
}

void recording_warn(Recording *recording, const char *format, ...) {
  char message[sizeof recording->error.message] = "further warnings are left out";
  if (recording->warnings.count < WARNING_LIMIT) {
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
  }
  const char *warning = intern_string(&recording->strings, message);
  for (size_t i = 0; i < recording->warnings.count; i++)
    if (recording->warnings.items[i] == warning)
      return;
  if (!warning || !array_push(&recording->warnings, warning))
    error_no_memory(&recording->error);
}
