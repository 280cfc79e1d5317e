/* What the parts of the stage share, and what each knows about the JVM of one log. */
#pragma once

#include "stages/jvmlog/meanings.h"

/* The fields of raw events, in the order of their names in stage.c. */
enum {
  IN_START,
  IN_DURATION,
  IN_ID,
  IN_NAME,
  IN_BEFORE,
  IN_AFTER,
  IN_SIZE,
  IN_USER,
  IN_SYSTEM,
  IN_SAFEPOINT,
  IN_NESTED,
  IN_INDENT,
  IN_THREAD,
  IN_WAIT,
};

typedef struct LogStage {
  Processes processes;
  Outputs outputs;
  Names names;
} LogStage;

/* A raw pause, named and numbered. */
typedef struct Pause {
  const Meaning *meaning;
  Value id; /* as the log has it */
  int64_t number;
  Value start;
  Value duration;
  Value before;
  Value after;
  Value size;
  Value user;
  Value system;
  bool is_nested;
  bool is_collection; /* and not part of a concurrent cycle */
} Pause;

/* Numbers the collections of a log that prints no ids, as the JVM would have. */
typedef struct Numbers {
  int64_t count;
  Value cycle;
  bool cycle_has_paused;
  bool awaits_remark;
} Numbers;

/* Beyond this many unfinished collections, the oldest one's end must have been lost. */
enum { OPEN_LIMIT = 8 };

typedef struct ZgcCollection {
  int64_t number;
  Value reason; /* nil once it has ended */
} ZgcCollection;

/* The last pause, until its safepoint has ended. */
typedef struct LastPause {
  Value duration;
  Value end;
  bool is_for_tool;
} LastPause;

typedef struct Collections Collections;
typedef struct Phases Phases;

typedef struct Jvm {
  Process process;
  Value domain; /* the first pid, since later runs in the log follow it on one timeline */
  int32_t last_pid;
  const char *collector;
  bool has_banner;
  Numbers numbers;
  ZgcCollection zgc[OPEN_LIMIT];
  Value pause_end;
  LastPause paused;
  Value failed_allocation; /* when a thread of Shenandoah began to wait for a pause */
  int32_t failed_thread;
  Collections *collections; /* NULL until it is needed */
  Phases *phases;           /* the same */
} Jvm;

static inline LogStage *stage_of(const Jvm *jvm) {
  return jvm->process.stage;
}

static inline __attribute__((always_inline)) Origin jvmlog_origin(const Jvm *jvm) {
  Origin origin = jvm_origin(&jvm->process);
  if (!jvm->process.event && jvm->last_pid)
    origin.pid = jvm->last_pid;
  if (is_known(jvm->domain))
    origin.domain = (int32_t)jvm->domain.integer;
  return origin;
}

/* What the event's `name` means. NULL with the error set. */
const Meaning *jvmlog_meaning(const Raw *raw);

bool jvmlog_emit(const Jvm *jvm, UniformKind kind, const void *fields);
bool jvmlog_runs(const Jvm *jvm, const char *collector);

/* The reason for a collection of ZGC that is under way, or nil. */
Value jvmlog_zgc_reason(const Jvm *jvm, int64_t number);

/* numbers.c */
int64_t numbers_of_pause(Numbers *numbers, const Pause *pause);
/* Of the cycle that a concurrent phase belongs to. */
int64_t numbers_of_phase(Numbers *numbers, const Meaning *phase);

/* In each of the other files, the listeners have its events but for the pauses. Functions that
 * return false have set the recording's error. */

/* collections.c: gc.collection */
extern const Listener collections_listeners[];
bool collections_add_pause(Jvm *jvm, const Pause *pause);
bool collections_end_run(Jvm *jvm);

/* phases.c: gc.phase */
extern const Listener phases_listeners[];
bool phases_add_pause(Jvm *jvm, const Pause *pause);
bool phases_end_run(Jvm *jvm);
void phases_free(Phases *phases);

/* stalls.c: gc.stall and runtime.stop */
extern const Listener stalls_listeners[], stops_listeners[];
bool stalls_add_pause(Jvm *jvm, const Pause *pause);
