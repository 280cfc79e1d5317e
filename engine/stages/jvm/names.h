/* A trace repeats a few names all the time, so what each one means is worked out once. */
#pragma once

#include "base/text.h"
#include "core/recording.h"

enum { RECENT_NAMES = 128 };

typedef struct Names {
  Recording *recording;
  Interner texts; /* each has its Name attached */
  Interner paths;
  const struct Name *recent[RECENT_NAMES];
  size_t size; /* of what a stage knows about a name, which starts with a Name */
  bool (*interpret)(struct Names *names, void *name); /* may be NULL */
} Names;

typedef struct Name {
  Value text; /* ends in a NUL, and lasts as long as the stage */
} Name;

/* A phase with all those around it. */
typedef struct Path {
  const struct Path *parent;
  const Name *name;
  Value text; /* "Pause Young > Other", as in `gc.phase`'s `parent` */
  int64_t depth;
} Path;

Names names_new(Recording *recording, size_t size, bool (*interpret)(Names *, void *));
void names_free(Names *names);

/* These give NULL with the recording's error set. What is no text has the name "?". */
const void *names_get(Names *names, Value text);
const Path *names_path(Names *names, const Path *parent, const Name *name);

/* `gc.collection`'s `trigger` for one of HotSpot's causes. */
Value jvm_trigger(const char *cause);
