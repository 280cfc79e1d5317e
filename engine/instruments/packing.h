/* Values as bytes, for the rows and results that are too many to keep as they are. A packed value
 * is a tag, followed by what the tag's comment says. The bytes never leave the process. */
#pragma once

#include "base/array.h"
#include "base/intern.h"
#include "core/value.h"

typedef enum PackedTag {
  PACKED_NIL,
  PACKED_FALSE,
  PACKED_TRUE,
  PACKED_INTEGER,    /* a zigzag varint */
  PACKED_REAL,       /* 8 bytes */
  PACKED_KNOWN_TEXT, /* its index in `texts`, as a varint */
  PACKED_TEXT,       /* its size as a varint, and its bytes */
  PACKED_STACK,      /* its address, in 8 bytes */
  PACKED_TABLE,      /* the numbers of items and of pairs as varints, the items, and the pairs */
} PackedTag;

/* The dictionary that packed values refer to. A zeroed one is empty. */
typedef struct Packer {
  Interner known; /* each text has its index plus one attached */
  ARRAY(const char *) texts;
  bool has_stacks; /* which are valid only as long as their recording */
} Packer;

/* These append to `bytes`, and return false without memory. */
bool pack_value(Packer *packer, Bytes *bytes, Value value);
/* Begins a table. Its items, and then its keys and values in turn, must follow. */
bool pack_table(Bytes *bytes, size_t items, size_t pairs);
/* Appends a packed value to a list, in which each has its size as a varint before it. */
bool pack_list_item(Bytes *list, const Bytes *value);

/* Where the item of such a list ends that starts at `offset`. */
size_t packed_item_end(const Bytes *list, size_t offset);
size_t packer_size(const Packer *packer);
void packer_free(Packer *packer);
