/* What a field of an event holds. A Value owns nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Stack Stack;

typedef enum ValueKind {
  VALUE_NIL,
  VALUE_INTEGER,
  VALUE_REAL,
  VALUE_BOOLEAN,
  VALUE_TEXT,
  VALUE_STACK,
  VALUE_LIST,
  VALUE_RECORD,
} ValueKind;

typedef struct Value {
  ValueKind kind;
  uint32_t size; /* bytes of a text, items of a list, members of a record */
  union {
    int64_t integer; /* also a boolean; unsigned 64-bit values keep their bits */
    double real;
    const char *text; /* need not end in a NUL */
    const Stack *stack;
    const struct Value *items;
    const struct Member *members;
  };
} Value;

typedef struct Member {
  const char *name;
  Value value;
} Member;

/* Lists and records nest no deeper than this. */
enum { VALUE_DEPTH_LIMIT = 32 };

static inline Value value_nil(void) {
  return (Value){.kind = VALUE_NIL};
}

static inline Value value_integer(int64_t integer) {
  return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

static inline Value value_real(double real) {
  return (Value){.kind = VALUE_REAL, .real = real};
}

static inline Value value_boolean(bool boolean) {
  return (Value){.kind = VALUE_BOOLEAN, .integer = boolean};
}

static inline Value value_text(const char *text, size_t size) {
  return (Value){.kind = VALUE_TEXT, .size = (uint32_t)size, .text = text};
}

/* NULL gives nil. */
static inline Value value_string(const char *text) {
  return text ? value_text(text, __builtin_strlen(text)) : value_nil();
}

/* NULL gives nil. */
static inline Value value_stack(const Stack *stack) {
  return stack ? (Value){.kind = VALUE_STACK, .stack = stack} : value_nil();
}

/* Of an integer or a real. */
static inline double real_of(Value number) {
  return number.kind == VALUE_REAL ? number.real : (double)number.integer;
}
