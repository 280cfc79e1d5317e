/* What the rules for a unified log share. unified.c has their table, with a line for each. */
#pragma once

#include "sources/jvmlog/rules.h"
#include "sources/jvmlog/unified/stamps.h"

enum { OPERATION_SIZE = 64 };

typedef struct Unified {
  JvmLog log;
  Stamps stamps;
  int64_t region_size;            /* or 0 */
  int64_t heap_limit;             /* the same */
  int64_t awaited_remark;         /* the id of a cycle of CMS that is marking, or -1 */
  char operation[OPERATION_SIZE]; /* of the safepoint under way, up to JDK 12 */
} Unified;

/* "GC(id) text" */
typedef struct Message {
  const uint8_t *start;
  Value id;
  Text text;
} Message;

/* Finds the first message that begins no more than `reach` bytes before the line's keyword. */
static inline bool find_message(const JvmLine *line, size_t reach, Message *message) {
  size_t before = (size_t)(line->at - line->text.at);
  Text rest = text_between(line->at - (before < reach ? before : reach), line->text.end);
  while (scan_past(&rest, "GC(")) {
    const uint8_t *start = rest.at - strlen("GC(");
    int64_t id;
    if (scan_whole(&rest, &id) && scan_word(&rest, ") ")) {
      *message = (Message){start, value_integer(id), rest};
      return true;
    }
  }
  return false;
}

/* "GC(id) y" is no longer than this. */
enum { ID_REACH = 24 };

/* As stamps_read. */
static inline bool read_stamp(JvmLog *log, const JvmLine *line, const uint8_t *message,
                              Uniqueness uniqueness, int64_t *time) {
  return stamps_read(&((Unified *)log)->stamps, line->text, message, uniqueness, time);
}

/* Adds a record that is one of many about its collection. */
static inline void add_detail(JvmLog *log, const JvmLine *line, const uint8_t *message,
                              JvmKind kind, const JvmFields *fields) {
  int64_t time;
  if (jvm_wants(log, kind) && read_stamp(log, line, message, MAY_REPEAT, &time))
    jvm_add(log, kind, time, fields);
}

static inline void add_begin(JvmLog *log, const JvmLine *line, const Message *message) {
  add_detail(log, line, message->start, JVM_BEGIN,
             &(JvmFields){.id = message->id, .name = text_value(message->text)});
}

/* pauses.c */
void unified_read_pause(JvmLog *log, const JvmLine *line);
void unified_read_cpu(JvmLog *log, const JvmLine *line);
void unified_read_safepoint(JvmLog *log, const JvmLine *line);
void unified_read_operation(JvmLog *log, const JvmLine *line);
void unified_read_stopped(JvmLog *log, const JvmLine *line);
/* Whether the held pause may yet turn out to lie inside another. */
bool unified_may_be_nested(const Unified *unified);

/* cycles.c */
void unified_read_concurrent(JvmLog *log, const JvmLine *line);
void unified_read_zgc_collection(JvmLog *log, const JvmLine *line);
void unified_read_zgc_row(JvmLog *log, const JvmLine *line);
void unified_read_stall(JvmLog *log, const JvmLine *line);

/* details.c */
void unified_read_regions(JvmLog *log, const JvmLine *line);
void unified_read_space(JvmLog *log, const JvmLine *line);
void unified_read_metaspace(JvmLog *log, const JvmLine *line);
void unified_read_note(JvmLog *log, const JvmLine *line);
void unified_read_phase_start(JvmLog *log, const JvmLine *line);
void unified_read_phase(JvmLog *log, const JvmLine *line);

/* settings.c */
void unified_read_version(JvmLog *log, const JvmLine *line);
void unified_read_region_size(JvmLog *log, const JvmLine *line);
void unified_read_max_capacity(JvmLog *log, const JvmLine *line);
void unified_read_heap_address(JvmLog *log, const JvmLine *line);
void unified_read_metaspace_limit(JvmLog *log, const JvmLine *line);
void unified_set_heap_limit(JvmLog *log, Value size);
