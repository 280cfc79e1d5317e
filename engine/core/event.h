/* An event is a header and a payload that stays undecoded until a field is asked for. Its Schema
 * says how. Schemas of one name (from several files, chunks or versions) share an EventType. */
#pragma once

#include "base/array.h"
#include "base/cursor.h"
#include "base/time.h"
#include "core/value.h"

typedef struct Event Event;
typedef struct Source Source;
typedef struct Recording Recording;
typedef struct Binding Binding;
typedef struct KnownKeys KnownKeys;
typedef struct NestedField NestedField;
typedef ARRAY(Binding *) Bindings;

/* For a pid, tid or cpu that is not known. */
enum { NO_ID = -1 };

typedef enum Unit {
  UNIT_NONE,
  UNIT_NS,
  UNIT_TIME, /* an instant on its source's clock; it is moved to the recording's when read */
  UNIT_BYTES,
  UNIT_COUNT,
  UNIT_RATIO,
  UNIT_ADDRESS,
} Unit;

typedef enum FieldLayout {
  FIELD_DECODED,  /* SchemaOps.read finds it */
  FIELD_UNSIGNED, /* `size` bytes at `offset` of the payload; nil if the payload is too short */
  FIELD_SIGNED,
  FIELD_INT,    /* the engine's own: a FIELD_SIGNED that is a plain `int` of this machine */
  FIELD_CHARS,  /* the same, as text that ends at a NUL or after `size` bytes */
  FIELD_VALUE,  /* the payload is an array of Value, and `offset` the index */
  FIELD_HEADER, /* the engine's own: time, pid, tid, cpu, comm, stack, event */
  FIELD_NESTED, /* the engine's own: a member of another field; see core/nested.h */
} FieldLayout;

typedef struct Field {
  const char *name;
  ValueKind kind; /* for `gcm events` */
  Unit unit;
  FieldLayout layout;
  uint32_t offset;
  uint32_t size;
  const void *detail; /* the source's own */
} Field;

/* Each may be NULL. Values may point into the payload or into recording->scratch, which is reset
 * after each event. A payload that is too short gives nil; on a real failure, call source_fail or
 * source_no_memory and give nil. */
typedef struct SchemaOps {
  Value (*read)(const Event *event, const Field *field);
  const Stack *(*stack)(const Event *event);
  /* The name that the trace gives to the field's value, such as "R+" for a prev_state. */
  Value (*symbol)(const Event *event, const Field *field);
} SchemaOps;

typedef struct EventType EventType;

typedef struct Schema {
  /* Filled by whoever declares it. Names and fields are copied. */
  const char *name;
  const Field *fields;
  size_t field_count;
  const SchemaOps *ops;
  const void *detail; /* the source's own */
  bool big_endian;
  bool auxiliary; /* bookkeeping such as PERF_RECORD_COMM: left out of the input's event count */
  bool counter;   /* samples of a counter, with the fields `period` and `ip` */

  /* A source adds one for every record, wanted or not. */
  uint64_t count;
  /* Whether anything subscribes. Settled after every source is open: test it while reading. */
  bool wanted;
  /* How many of the bindings need only one event of each thread. If all, a source may skip the
   * rest. */
  size_t once_per_thread;
  /* How many of the bindings have named all that they read, and a bit for each of those fields. */
  size_t naming_fields;
  uint64_t fields_named;

  /* The engine's own. */
  EventType *type;
  Source *source; /* NULL for events that adapters and scripts emit */
  Bindings bindings;
  const Field *start; /* with `duration`, makes the event a span */
  const Field *duration;
  bool of_values;         /* every field is FIELD_VALUE, so that scripts can emit it */
  uint64_t fields_seen;   /* a bit for each field that a script has emitted */
  int copy_shape;         /* the scripts' reference to the metatable of its copies, or 0 */
  KnownKeys *known_keys;  /* of the tables that scripts have emitted it from */
  NestedField *nested;    /* the paths into its fields that subscriptions name */
  uint8_t headers_found;  /* a bit for each HeaderField in which a filter has seen a value */
  uint8_t headers_missed; /* and one for each in which it has seen nil */
  uint64_t named;         /* a bit for each field whose value a filter has found a name for */
  uint64_t unnamed;       /* and one for each where it found none */
} Schema;

struct EventType {
  const char *name;
  ARRAY(Schema *) schemas;
  bool exclusive; /* each process takes it from one file only */
  bool amount;    /* its duration is an amount of time, which scopes cut */
  bool supplied;  /* the recording can tell about it, even if none comes */
};

struct Event {
  Schema *schema;
  int64_t time; /* or NO_TIME */
  int32_t pid;
  int32_t tid;
  int32_t cpu;
  uint32_t size;
  const void *payload;
  const void *record; /* the source's own */
  const char *comm;   /* NULL: the name in recording->threads */
  const Stack *stack; /* NULL: SchemaOps.stack, else the cause's */
  Source *source;     /* the file that it stems from; set by the engine */
  const Event *cause; /* the event that was being handled when this one was emitted */
};

/* A macro, so that it is built in place: gcc copies a returned struct, which stalls the CPU. */
#define event_blank(of)                                                                            \
  ((Event){.schema = (of), .time = NO_TIME, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID})

typedef enum HeaderField {
  HEADER_EVENT,
  HEADER_TIME,
  HEADER_PID,
  HEADER_TID,
  HEADER_CPU,
  HEADER_COMM,
  HEADER_STACK,
  HEADER_FIELD_COUNT
} HeaderField;

/* Each one's `offset` is its HeaderField. */
extern const Field header_fields[HEADER_FIELD_COUNT];
const Field *header_field(const char *name);

/* One of the schema's own fields, or NULL. Look it up once per schema. */
const Field *schema_field(const Schema *schema, const char *name);
/* What `e.NAME` means: a header field, else one of the schema's own, else NULL. */
const Field *schema_visible_field(const Schema *schema, const char *name);

/* Whether any subscriber may read the field. If none does, whoever emits may leave it nil. */
bool schema_wants_field(const Schema *schema, const char *name);

/* Reads any field; event_read is the same with the most common cases inline. */
Value event_decode(Recording *recording, const Event *event, const Field *field);

/* The shortest way to a FIELD_INT. False for any other, or if the payload is too short. */
static inline bool event_read_int(const Event *event, const Field *field, int32_t *number) {
  if (field->layout != FIELD_INT || (uint64_t)field->offset + sizeof *number > event->size)
    return false;
  memcpy(number, (const char *)event->payload + field->offset, sizeof *number);
  return true;
}

/* Of a FIELD_SIGNED or FIELD_UNSIGNED. */
static inline __attribute__((always_inline)) Value event_read_integer(const Event *event,
                                                                      const Field *field) {
  /* Most have eight bytes to load, which takes no branch on the field's size. */
  if (!HOST_IS_BIG_ENDIAN && !event->schema->big_endian &&
      (uint64_t)field->offset + 8 <= event->size) {
    uint64_t bits;
    memcpy(&bits, (const char *)event->payload + field->offset, sizeof bits);
    unsigned spare = (64 - 8 * field->size) & 63;
    bits <<= spare;
    return value_integer(field->layout == FIELD_UNSIGNED ? (int64_t)(bits >> spare)
                                                         : (int64_t)bits >> spare);
  }
  Cursor cursor = cursor_over(event->payload, event->size, event->schema->big_endian);
  cursor_skip(&cursor, field->offset);
  int64_t integer = field->layout == FIELD_UNSIGNED ? (int64_t)cursor_unsigned(&cursor, field->size)
                                                    : cursor_signed(&cursor, field->size);
  return cursor.failed ? value_nil() : value_integer(integer);
}

static inline __attribute__((always_inline)) Value
event_read(Recording *recording, const Event *event, const Field *field) {
  if (field->layout == FIELD_VALUE && (field->unit != UNIT_TIME || !event->schema->source))
    return ((const Value *)event->payload)[field->offset];
  if (field->layout == FIELD_DECODED) {
    const SchemaOps *ops = event->schema->ops;
    if (field->unit != UNIT_TIME && ops && ops->read)
      return ops->read(event, field);
  } else if (field->layout <= FIELD_INT) {
    if (field->kind == VALUE_INTEGER && field->unit != UNIT_TIME)
      return event_read_integer(event, field);
  } else if (field == &header_fields[HEADER_TIME] && event->time != NO_TIME) {
    return value_integer(event->time);
  }
  return event_decode(recording, event, field);
}

/* The event's process, from recording->threads if its header has only the thread. */
int32_t event_pid(const Recording *recording, const Event *event);
/* Whether its process takes events of this type from another file. */
bool event_is_superseded(const Recording *recording, const Event *event);
const Stack *event_stack(const Event *event);
/* The field as an integer; `otherwise` if the field is NULL or holds none. */
static inline int64_t event_integer(Recording *recording, const Event *event, const Field *field,
                                    int64_t otherwise) {
  if (!field)
    return otherwise;
  Value value = event_read(recording, event, field);
  return value.kind == VALUE_INTEGER || value.kind == VALUE_BOOLEAN ? value.integer : otherwise;
}

static inline Value id_value(int32_t id) {
  return id == NO_ID ? value_nil() : value_integer(id);
}
