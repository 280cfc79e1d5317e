/* How a payload is laid out, whether the file says so or gcm knows it. */
#pragma once

#include "base/arena.h"
#include "core/event.h"

/* Up to NET_BOOLEAN8, the format's own type codes. */
typedef enum NetCode {
  NET_OPAQUE = 0, /* of unknown size, so that it also hides what follows */
  NET_OBJECT = 1,
  NET_BOOLEAN32 = 3,
  NET_UTF16_UNIT = 4,
  NET_I8 = 5,
  NET_U8 = 6,
  NET_I16 = 7,
  NET_U16 = 8,
  NET_I32 = 9,
  NET_U32 = 10,
  NET_I64 = 11,
  NET_U64 = 12,
  NET_F32 = 13,
  NET_F64 = 14,
  NET_DECIMAL = 15,
  NET_DATE = 16,
  NET_GUID = 17,
  NET_STRING = 18,
  NET_ARRAY = 19,
  NET_VARINT = 20,
  NET_VARUINT = 21,
  NET_FIXED_ARRAY = 22,
  NET_UTF8_UNIT = 23,
  NET_RELATIVE_ARRAY = 24,
  NET_LOCATED_ARRAY = 25,
  NET_BOOLEAN8 = 26,
  NET_COUNTED_ARRAY,  /* a member before it has its length */
  NET_TRAILING_ARRAY, /* runs to the end of the payload */
  NET_SUM,            /* takes no bytes: the total of the members whose names begin with `summed` */
  NET_CODE_COUNT,
} NetCode;

typedef struct NetLayout {
  const char *name;
  NetCode code;
  Unit unit;
  uint32_t count;                /* members of an object, items of a fixed array */
  const struct NetLayout *inner; /* the members, or an array's item */
  const char *symbols;           /* names of the values from 0 up, separated by spaces */
  const char *summed;
  uint8_t padding;   /* bytes to step over before it */
  bool holds_length; /* of the counted arrays after it */
  bool has_booleans; /* of the outermost object: NET_BOOLEAN32 occurs somewhere in it */
} NetLayout;

enum { NET_MEMBER_LIMIT = 1024, NET_DEPTH_LIMIT = 16 };

/* The bytes that every value of this code takes, or 0 if that varies. */
uint32_t nettrace_fixed_size(NetCode code);

/* Builds an object from the notation of known_events.c. False without memory. */
bool nettrace_parse_layout(Arena *arena, uint32_t pointer_size, const char *text,
                           NetLayout *object);
