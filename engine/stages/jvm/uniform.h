/* The uniform events that the JVM's stages emit. Each is a struct of Values that are named after
 * its fields, so what is left out of an initializer is nil. */
#pragma once

#include "stages/jvm/listener.h"
#include "stages/output.h"

/* clang-format off */
#define PAUSE_FIELDS(F) \
  F(start) F(duration) F(safepoint) F(name) F(reason) F(collection) F(user_time) F(system_time) \
  F(series)
#define COLLECTION_FIELDS(F) \
  F(start) F(duration) F(number) F(generation) F(name) F(reason) F(type) F(compacting) F(pause) \
  F(longest_pause) F(final_pause) F(heap_before) F(heap_after) F(promoted) F(cpu_time) F(spaces) \
  F(trigger) F(heap_size) F(allocated) F(metaspace) F(evacuation_failed) F(old_only)
#define PHASE_FIELDS(F) \
  F(start) F(duration) F(name) F(level) F(concurrent) F(collection) F(parent) F(worker)
#define STALL_FIELDS(F) F(start) F(duration) F(name) F(kind)
#define STOP_FIELDS(F) F(start) F(duration) F(name) F(suspension)
#define CONFIG_FIELDS(F) F(collector)
#define THREAD_FIELDS(F) F(role)

#define AS_MEMBER(field) Value field;
typedef struct GcPause { PAUSE_FIELDS(AS_MEMBER) } GcPause;
typedef struct GcCollection { COLLECTION_FIELDS(AS_MEMBER) } GcCollection;
typedef struct GcPhase { PHASE_FIELDS(AS_MEMBER) } GcPhase;
typedef struct GcStall { STALL_FIELDS(AS_MEMBER) } GcStall;
typedef struct RuntimeStop { STOP_FIELDS(AS_MEMBER) } RuntimeStop;
typedef struct GcConfig { CONFIG_FIELDS(AS_MEMBER) } GcConfig;
typedef struct GcThread { THREAD_FIELDS(AS_MEMBER) } GcThread;
#undef AS_MEMBER
/* clang-format on */

typedef enum UniformKind {
  GC_PAUSE,
  GC_COLLECTION,
  GC_PHASE,
  GC_STALL,
  RUNTIME_STOP,
  GC_CONFIG,
  GC_THREAD,
  UNIFORM_KIND_COUNT
} UniformKind;

typedef struct Outputs {
  Output of[UNIFORM_KIND_COUNT];
} Outputs;

bool jvm_open_outputs(Outputs *outputs, Recording *recording);

static inline bool jvm_is_wanted(const Outputs *outputs, UniformKind kind) {
  return outputs->of[kind].schema->wanted;
}

/* Says that none of these events means zero, not missing. */
static inline void jvm_supply(const Outputs *outputs, UniformKind kind) {
  outputs->of[kind].schema->type->supplied = true;
}

/* Whose a uniform event is. */
typedef struct Origin {
  const Process *process;
  int32_t pid;
  int32_t tid;
  const char *comm;
  int32_t domain; /* a pid, or NO_ID */
} Origin;

/* That of the event being handled, with its pid as the domain. */
static inline __attribute__((always_inline)) Origin jvm_origin(const Process *process) {
  const Event *event = process->event;
  int32_t pid = event ? event_pid(process->recording, event) : process->pid;
  return (Origin){process, pid, event ? event->tid : NO_ID, event ? event->comm : NULL, pid};
}

/* `fields` is the kind's struct. False stops the run. */
bool jvm_emit(const Outputs *outputs, UniformKind kind, const Origin *origin, const void *fields);
