/* The types that a chunk describes. Their ids and fields differ between JDKs, and even between the
 * chunks of a file, so everything is found by name. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "core/source.h"

typedef struct JfrChunk JfrChunk;
typedef struct JfrType JfrType;

typedef enum JfrEncoding {
  JFR_STRUCT,
  JFR_STRING,
  JFR_BOOLEAN,
  JFR_BYTE,
  JFR_FLOAT,
  JFR_DOUBLE,
  /* The rest are varints. */
  JFR_CHAR,
  JFR_SHORT,
  JFR_INT,
  JFR_LONG,
} JfrEncoding;

/* Structs that are more than a record of their fields. */
typedef enum JfrRole {
  JFR_PLAIN,
  JFR_WRAPPER, /* stands for its only field */
  JFR_CLASS,
  JFR_STACK,
  /* Events that tell about the file. */
  JFR_SETTING,
  JFR_JVM_INFORMATION,
  JFR_DATA_LOSS,
} JfrRole;

typedef struct JfrField {
  const char *name;
  JfrType *type;
  uint64_t type_id;
  bool pooled; /* written as a key into its type's constant pool */
  bool array;
  bool is_varint; /* one key or integer, as most fields are */
  bool is_unsigned;
  Unit unit;
  int64_t ns_per_unit; /* of UNIT_NS and UNIT_TIME; 0: the chunk's ticks */
} JfrField;

enum { JFR_RECENT_TEXTS = 4 };

typedef struct JfrRecentText {
  uint64_t key;
  Value text;
} JfrRecentText;

struct JfrType {
  /* Of an event type. */
  const Field *described;
  const char *layout; /* as the file's `layouts` have it; NULL until it is recognised */
  Schema *schema;     /* NULL until it is declared */
  uint64_t count;
  bool listed;              /* its events are kept for delivery */
  bool once_per_thread;     /* but only the first of each thread */
  Map listed_threads;       /* for that, by their keys */
  uint64_t last_thread_key; /* that an event of the type had */
  const struct JfrThread *last_thread;
  JfrChunk *chunk;
  const JfrField *thread;
  const JfrField *stack;
  bool has_duration;

  JfrRole role;
  JfrEncoding encoding;
  bool is_event;
  const char *name;
  uint64_t id;
  JfrField *fields;
  size_t field_count;
  size_t leading_varints; /* how many of the first fields are such */
  Map pool;               /* key -> offset of the constant in the chunk */
  Map resolved;           /* offset -> what has been made of the constant */
  JfrRecentText recent[JFR_RECENT_TEXTS];
};

/* A zeroed JfrMetadata is empty. */
typedef struct JfrMetadata {
  Arena arena;
  const uint8_t *text; /* that it was read from */
  size_t text_size;
  ARRAY(JfrType) types;
  Map by_id;
  JfrType *string;
} JfrMetadata;

/* `body` follows the record's type id, and `offset` is the record's in the file. It replaces what
 * `metadata` held, and nothing that an earlier chunk noted in the types stays. */
bool jfr_read_metadata(Source *source, JfrMetadata *metadata, Cursor body, uint64_t offset);
void jfr_metadata_free(JfrMetadata *metadata);

const JfrField *jfr_find_field(const JfrType *type, const char *name);
