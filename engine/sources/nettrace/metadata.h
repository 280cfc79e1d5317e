/* Metadata rows, which say what the events of one id are. */
#pragma once

#include "sources/nettrace/blocks.h"
#include "sources/nettrace/layout.h"

typedef struct NetMetadata {
  const char *provider;
  const char *name; /* may be empty */
  uint32_t event_id;
  int opcode; /* or -1 */
  NetLayout fields;
} NetMetadata;

typedef enum NetParse { NET_PARSED, NET_MALFORMED, NET_NO_MEMORY } NetParse;

/* Calls `take` with the id of each row in a metadata block and the rest of that row, until it
 * returns false. Returns false then too, and for a malformed block. */
typedef bool NetMetadataTaker(void *context, uint32_t id, Cursor row);
bool nettrace_each_metadata(const NetFile *file, Cursor block, NetMetadataTaker *take,
                            void *context);

/* `row` begins after the id. What the result points to is in `arena`. */
NetParse nettrace_parse_metadata(const NetFile *file, Cursor row, Arena *arena,
                                 NetMetadata *metadata);
