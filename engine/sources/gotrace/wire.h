/* The records of a Go trace (golang/go src/internal/trace/tracev2). A record is a type byte and a
 * number of varints that its type fixes; it has no length, so an unknown type cannot be skipped. */
#pragma once

#include "base/cursor.h"

/* The types that the decoder itself acts on. */
enum {
  GO_EVENT_BATCH = 1,
  GO_STACKS = 2,
  GO_STACK = 3,
  GO_STRINGS = 4,
  GO_STRING = 5,
  GO_CPU_SAMPLES = 6,
  GO_CPU_SAMPLE = 7,
  GO_FREQUENCY = 8,
  GO_CREATE_SYSCALL = 15,
  GO_START = 16,
  GO_DESTROY = 17,
  GO_DESTROY_SYSCALL = 18,
  GO_STOP = 19,
  GO_BLOCK = 20,
  GO_SYSCALL_END_BLOCKED = 24,
  GO_STATUS = 25,
  GO_SWITCH = 45,
  GO_SWITCH_DESTROY = 46,
  GO_STATUS_STACK = 48,
  GO_EXPERIMENTAL_BATCH = 49,
  GO_SYNC = 50,
  GO_CLOCK_SNAPSHOT = 51,
  GO_END_OF_GENERATION = 52,
  GO_TYPE_COUNT = 137,
};

enum { GO_ARGUMENT_LIMIT = 5 };

/* What an argument holds, as a letter of GoRecordType.kinds. */
enum {
  GO_NUMBER = 'n',
  GO_BYTES = 'b',
  GO_STRING_ID = 's',
  GO_STACK_ID = 'k',
};

typedef struct GoRecordType {
  const char *name;  /* as `go tool trace -d=wire` prints it; NULL for an unused number */
  uint8_t since;     /* the first format that has it */
  bool timed;        /* a time delta comes before the arguments */
  uint8_t count;     /* of arguments */
  const char *kinds; /* a letter for each */
  const char *arguments[GO_ARGUMENT_LIMIT];
} GoRecordType;

extern const GoRecordType gotrace_types[GO_TYPE_COUNT];

typedef struct GoRecord {
  uint8_t type;
  uint64_t ticks;
  uint64_t thread;
  uint64_t goroutine; /* that the thread was running, or 0 */
  uint64_t arguments[GO_ARGUMENT_LIMIT];
} GoRecord;

static inline void gotrace_read_arguments(Cursor *cursor, GoRecord *record) {
  for (size_t i = 0, count = gotrace_types[record->type].count; i < count; i++)
    record->arguments[i] = cursor_varint(cursor);
}
