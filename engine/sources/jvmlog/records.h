/* The raw events that both forms of log give.
 *
 * A pause's record is spread over lines: its CPU times and its safepoint follow it. So the latest
 * pause is held back, and later records wait behind it. A function that fails sets the recording's
 * error, which the parser checks after each line. */
#pragma once

#include "core/recording.h"
#include "sources/jvmlog/ids.h"
#include "sources/jvmlog/text.h"
#include "sources/jvmlog/timeline.h"
#include "sources/text/parser.h"

typedef enum JvmKind {
  JVM_START,      /* another run begins; `name` is its collector, if the log says */
  JVM_HEADER,     /* a line that shows that the JVM would have logged its collections */
  JVM_SETTING,    /* the version, a limit or the flags */
  JVM_BEGIN,      /* the start line of a pause or a phase */
  JVM_PAUSE,      /* the end of a pause */
  JVM_CONCURRENT, /* the end of a concurrent phase */
  JVM_TRIGGER,    /* the start of a collection of ZGC */
  JVM_CYCLE,      /* its end */
  JVM_PHASE,      /* a step of a pause or of a concurrent phase */
  JVM_SPACE,      /* the sizes of a generation */
  JVM_USAGE,      /* other sizes: Metaspace, and the rows of ZGC's table */
  JVM_NOTE,       /* a remark about a collection, such as "To-space exhausted" */
  JVM_CPU,        /* CPU times that belong to no pause */
  JVM_STALL,      /* one thread waited for memory */
  JVM_SAFEPOINT,  /* all threads were stopped, for any reason */
  JVM_ERROR,      /* memory ran out */
  JVM_KIND_COUNT
} JvmKind;

/* The payload of every kind of event, which shows the members that it has. */
typedef struct JvmFields {
  Value start;
  Value duration;
  Value id;
  Value name;
  Value before;
  Value after;
  Value size;
  Value user;
  Value system;
  Value wait; /* for the threads to reach the safepoint */
  Value indent;
  Value nested;
  Value text; /* a stall's thread, or a setting's value */
} JvmFields;

typedef struct JvmRecord {
  JvmKind kind;
  int64_t time;
  int32_t pid;
  int32_t tid;
  JvmFields fields;
} JvmRecord;

/* In place of a time: that of the event before. Such a record does not lengthen the log. */
#define LATEST_TIME (NO_TIME + 1)

typedef struct JvmLog {
  Parsing *parsing;
  Source *source;
  Schema *schemas[JVM_KIND_COUNT];
  Timeline timeline;
  Ids ids;
  int32_t pid; /* of the line being read */
  int32_t tid;
  int64_t emitted_at;

  bool holds_pause;
  JvmRecord pause;
  ARRAY(JvmRecord) waiting;
  Arena texts; /* of the pause and of what waits */
} JvmLog;

/* Declares the events. `tolerance` is the timeline's. */
bool jvm_log_open(JvmLog *log, Parsing *parsing, int64_t tolerance);
void jvm_log_close(JvmLog *log);

static inline bool jvm_wants(const JvmLog *log, JvmKind kind) {
  return log->schemas[kind]->wanted;
}

/* `time` is the record's end if it has a duration. The start is filled in. */
void jvm_add(JvmLog *log, JvmKind kind, int64_t time, const JvmFields *fields);
/* A part of the held pause that is printed after it. Parts are delivered before their pause. */
void jvm_add_part(JvmLog *log, JvmKind kind, const JvmFields *fields);
/* Another run begins. */
void jvm_start(JvmLog *log, int64_t time, Value collector);

/* Lets go of the held pause, and holds this one. */
void jvm_pause(JvmLog *log, int64_t time, const JvmFields *fields);
/* Gives the held pause its CPU times; a nil id stands for any. False if they are another's. */
bool jvm_set_cpu(JvmLog *log, Value id, int64_t user, int64_t system);
void jvm_safepoint(JvmLog *log, int64_t time, int64_t duration, Value wait, Value name);
/* Delivers the held pause and what waits behind it. */
void jvm_release(JvmLog *log);

/* Up to JDK 12, a safepoint's line starts so. */
#define JVM_STOPPED "Total time for which application threads"
/* Reads such a line. False if it is damaged. */
bool jvm_stopped(JvmLog *log, int64_t time, Text text, Value name);
