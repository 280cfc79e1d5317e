/* How the JVM's stages receive raw events. Fields are found by name in each file's schema, and each
 * JVM of a recording has a state of its own. */
#pragma once

#include "core/recording.h"

/* The first member of a stage's state for one JVM. */
typedef struct Process {
  struct Process *next;
  Recording *recording;
  void *stage;
  Source *source;
  int32_t pid;
  const Event *event; /* being handled; NULL after the last */
} Process;

typedef struct Processes {
  Recording *recording;
  void *stage;
  size_t size;  /* of a state, which starts as zeros */
  bool by_file; /* the runs in one file follow each other, and count as one process */
  Process *first;
} Processes;

typedef struct Raw {
  Process *process;
  const Event *event;
  const Field *const *fields; /* in the order of the listener's names; NULL where absent */
  int detail;                 /* the listener's */
} Raw;

typedef struct Listener {
  const char *type;
  /* False stops the run, with the recording's error set. */
  bool (*handle)(const Raw *raw);
  int detail; /* for the handler, unless it is ONCE_PER_THREAD */
} Listener;

/* The listener needs no more than one event of each thread. */
enum { ONCE_PER_THREAD = -1 };

/* Subscribes each listener up to one without a type. `names` ends with NULL. */
bool jvm_listen(Processes *processes, const Listener *listeners, const char *const *names);

/* Whether the process's file declares a type, and whether it has any event of it. JFR's source
 * counts a chunk's events before it delivers them. */
bool jvm_declares(const Process *process, const EventType *type);
bool jvm_occurs(const Process *process, const EventType *type);

static inline __attribute__((always_inline)) Value raw_value(const Raw *raw, int field) {
  const Field *found = raw->fields[field];
  return found ? event_read(raw->process->recording, raw->event, found) : value_nil();
}

/* Nil unless the field holds an integer, which a pushed event or a damaged file need not. */
static inline __attribute__((always_inline)) Value raw_number(const Raw *raw, int field) {
  Value value = raw_value(raw, field);
  return value.kind == VALUE_INTEGER ? value : value_nil();
}

static inline bool is_known(Value value) {
  return value.kind != VALUE_NIL;
}

static inline Value either(Value value, Value otherwise) {
  return is_known(value) ? value : otherwise;
}

static inline Value value_of_time(int64_t time) {
  return time == NO_TIME ? value_nil() : value_integer(time);
}

/* Nil if either is. */
static inline Value value_minus(Value from, Value amount) {
  if (!is_known(from) || !is_known(amount))
    return value_nil();
  return value_integer(time_between(amount.integer, from.integer));
}

/* A nil counts as nothing. */
static inline Value value_plus(Value sum, Value amount) {
  if (!is_known(sum) || !is_known(amount))
    return either(sum, amount);
  return value_integer(time_add(sum.integer, amount.integer));
}

static inline Value unless_negative(Value value) {
  return value.integer < 0 ? value_nil() : value;
}
