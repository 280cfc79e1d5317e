/* What the parts of the stage share, and what each knows about one JVM. Functions that return false
 * have set the recording's error. */
#pragma once

#include "stages/jfr/pause_queue.h"
#include "stages/jvm/heap.h"
#include "stages/jvm/names.h"

/* The fields of raw events, in the order of their names in stage.c. */
enum {
  IN_START,
  IN_DURATION,
  IN_ID,
  IN_NAME,
  IN_CAUSE,
  IN_SUM,
  IN_LONGEST,
  IN_USER,
  IN_SYSTEM,
  IN_WHEN,
  IN_HEAP_USED,
  IN_HEAP_SPACE,
  IN_EDEN_USED,
  IN_EDEN_TOTAL,
  IN_SURVIVOR_USED,
  IN_OLD_USED,
  IN_EDEN_SPACE,
  IN_FROM_SPACE,
  IN_OLD_SPACE,
  IN_METASPACE,
};

/* The raw types whose presence in a file matters. */
typedef enum Sign {
  HAS_PAUSES,
  HAS_CPU_TIMES,
  HAS_COLLECTIONS,
  HAS_EVACUATION_FAILURES,
  HAS_PROMOTION_FAILURES,
  SIGN_COUNT
} Sign;

typedef struct JfrStage {
  Processes processes;
  Outputs outputs;
  Names names;
  const EventType *signs[SIGN_COUNT]; /* NULL until a file declares it */
  size_t type_count;                  /* of the recording, when `signs` was filled */
} JfrStage;

/* The name of a collector, a cause or a phase. */
typedef struct Meaning {
  Name name;
  Value trigger;
  const struct Collector *collector;
} Meaning;

/* Without the event that ends a collection, one that is this far past is taken to have ended. */
enum { MOST_AT_ONCE = 10000 };

/* Items by the number of their collection, each of which starts with an Entry. */
typedef struct Entry {
  struct Entry *next; /* while it is spare, or waits its turn */
  int64_t number;
} Entry;

typedef struct Entries {
  Map open;
  Entry *latest; /* that was asked for, or NULL */
  Entry *spare;
} Entries;

typedef struct Jvm {
  Process process;

  /* pauses.c */
  PauseQueue queue;
  bool has_queue;
  bool has_collections; /* the file is known to have such events */
  bool has_cpu_times;
  int64_t in_pauses;
  int64_t in_collections;

  /* collections.c */
  Entries collections;
  Entry *first_ended;
  Entry *last_ended;
  size_t ended_count;
  const char *collector;
  Allocation allocation;
  Value last_number;

  /* phases.c */
  Entries phases;
  Value last_end;

  /* threads.c */
  Map threads;
} Jvm;

static inline JfrStage *stage_of(const Jvm *jvm) {
  return jvm->process.stage;
}

const EventType *jfr_sign(const Jvm *jvm, Sign sign);
/* What a text field means. NULL with the error set. */
const Meaning *jfr_meaning(const Raw *raw, int field);

/* Finds the entry, or adds one whose other `size` bytes are zeros or left from its last use. */
Entry *entries_get(Jvm *jvm, Entries *entries, int64_t number, size_t size, bool *is_new);
void entries_remove(Entries *entries, Entry *entry);

/* gc.pause */
extern const Listener jfr_pause_listeners[];
bool jfr_finish_pauses(Jvm *jvm);

/* gc.collection */
extern const Listener jfr_collection_listeners[];
extern const Listener jfr_heap_listeners[]; /* for their sizes */
const struct Collector *jfr_find_collector(const char *name);
bool jfr_finish_collections(Jvm *jvm);

/* gc.phase */
extern const Listener jfr_phase_listeners[];
bool jfr_finish_phases(Jvm *jvm);
void jfr_free_phases(Jvm *jvm);

/* gc.thread */
extern const Listener jfr_thread_listeners[];
