/* One JVM's pauses. A pause's cause is reported when its collection ends, which may be several
 * pauses later, so they wait in a queue and leave it in the order in which they ended. */
#pragma once

#include "base/array.h"
#include "base/time.h"

/* Amounts that are not known are NO_TIME. Texts outlive the JVM, and may be NULL. */
typedef struct JvmCpuTime {
  int64_t user;
  int64_t system;
} JvmCpuTime;

typedef struct JvmPause {
  int64_t start;
  int64_t duration;
  int64_t collection;
  int32_t tid;
  const char *comm;
  const char *name;
  bool urgent; /* does not wait for its collection */

  /* Filled in by the Jvm. */
  int64_t safepoint;
  JvmCpuTime cpu;
  const char *reason;
  bool collection_ended;
} JvmPause;

typedef struct Jvm {
  ARRAY(JvmPause) queue;
  size_t taken;

  /* The latest of each, for the pause that follows it. */
  int64_t safepoint_duration;
  int64_t safepoint_end;
  JvmCpuTime cpu;
  int64_t cpu_time;
  int64_t cpu_collection;
  const char *reason;
  int64_t ended_collection;
} Jvm;

/* What a pause should wait for. */
typedef struct JvmPatience {
  bool for_collection;
  bool for_cpu_time;
} JvmPatience;

Jvm jvm_new(void);
void jvm_safepoint_reached(Jvm *jvm, int64_t time, int64_t duration);
/* False without memory. */
bool jvm_paused(Jvm *jvm, JvmPause pause);
void jvm_cpu_reported(Jvm *jvm, int64_t time, int64_t collection, JvmCpuTime cpu);
void jvm_collection_ended(Jvm *jvm, int64_t collection, const char *reason);
/* Takes the oldest pause if it is done waiting, else gives NULL. It lasts until the next call. */
const JvmPause *jvm_take(Jvm *jvm, JvmPatience patience);
