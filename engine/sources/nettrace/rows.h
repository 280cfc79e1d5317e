/* The rows of an event block, and of a metadata block before format 6. Inline, because stepping
 * over rows is nearly all the time that a large file takes. */
#pragma once

#include "sources/nettrace/blocks.h"

/* A compressed header repeats what it leaves out, so one NetRow walks a whole block. */
typedef struct NetRow {
  Cursor rest; /* of the block; `failed` after a bad row */
  uint32_t version;
  bool compressed;

  uint64_t ticks;
  uint64_t thread; /* ids, or from format 6 on indexes into the thread table */
  uint64_t capture_thread;
  uint32_t metadata_id; /* 0: the payload is metadata */
  uint32_t sequence;
  uint32_t cpu;
  uint32_t stack_id;
  uint32_t size;
  bool sorted; /* no later row is older */
  const uint8_t *payload;
  Cursor stack; /* format 3 has it in the row */
} NetRow;

enum {
  NET_ROW_METADATA_ID = 1,
  NET_ROW_CAPTURE = 2,
  NET_ROW_THREAD = 4,
  NET_ROW_STACK = 8,
  NET_ROW_ACTIVITY = 16, /* a label list in format 6 */
  NET_ROW_RELATED_ACTIVITY = 32,
  NET_ROW_SORTED = 64,
  NET_ROW_SIZE = 128,
  NET_GUID_SIZE = 16,
};

#define NET_INLINE static inline __attribute__((always_inline))

NET_INLINE NetRow nettrace_rows(const NetFile *file, Cursor body) {
  NetRow row = {.version = file->version};
  if (file->version > 3) {
    Cursor header = cursor_slice(&body, (uint64_t)cursor_u16(&body) - 2);
    row.compressed = cursor_u16(&header) & 1;
  }
  row.rest = body;
  row.rest.big_endian = false;
  return row;
}

NET_INLINE void nettrace_row_changes(NetRow *row, uint8_t flags) {
  Cursor *rest = &row->rest;
  if (flags & NET_ROW_METADATA_ID)
    row->metadata_id = (uint32_t)cursor_varint(rest);
  if (flags & NET_ROW_CAPTURE) {
    row->sequence += (uint32_t)cursor_varint(rest);
    row->capture_thread = cursor_varint(rest);
    row->cpu = (uint32_t)cursor_varint(rest);
  }
  if (flags & NET_ROW_THREAD)
    row->thread = cursor_varint(rest);
  if (flags & NET_ROW_STACK)
    row->stack_id = (uint32_t)cursor_varint(rest);
  row->ticks += cursor_varint(rest); /* wraps to go back */
  if (flags & NET_ROW_ACTIVITY)
    row->version == 6 ? (void)cursor_varint(rest) : (void)cursor_skip(rest, NET_GUID_SIZE);
  if (flags & NET_ROW_RELATED_ACTIVITY && row->version < 6)
    cursor_skip(rest, NET_GUID_SIZE);
  if (flags & NET_ROW_SIZE)
    row->size = (uint32_t)cursor_varint(rest);
}

NET_INLINE void nettrace_compressed_row(NetRow *row) {
  uint8_t flags = cursor_u8(&row->rest);
  nettrace_row_changes(row, flags);
  row->sequence++;
  row->sorted = flags & NET_ROW_SORTED;
  row->payload = cursor_take(&row->rest, row->size);
}

NET_INLINE void nettrace_plain_row(NetRow *row) {
  uint32_t size = cursor_u32(&row->rest);
  Cursor bytes = cursor_slice(&row->rest, size);
  row->metadata_id = cursor_u32(&bytes) & INT32_MAX;
  /* The runtime and the specification give the bit above it opposite meanings. */
  row->sorted = false;
  if (row->version == 3) {
    row->sequence = 0;
    row->thread = row->capture_thread = cursor_u32(&bytes);
    row->cpu = UINT32_MAX;
  } else {
    row->sequence = cursor_u32(&bytes);
    row->thread = cursor_u64(&bytes);
    row->capture_thread = cursor_u64(&bytes);
    row->cpu = cursor_u32(&bytes);
    row->stack_id = cursor_u32(&bytes);
  }
  row->ticks = cursor_u64(&bytes);
  cursor_skip(&bytes, row->version == 6 ? sizeof(uint32_t) : 2 * NET_GUID_SIZE);
  row->size = cursor_u32(&bytes);
  row->payload = cursor_take(&bytes, row->size);
  if (row->version == 3)
    row->stack = cursor_slice(&bytes, cursor_u32(&bytes));
  if (row->version == 4)
    cursor_skip(&row->rest, -size % 4);
  if (bytes.failed)
    cursor_fail(&row->rest);
}

/* Steps over the rows that differ from this one only in time and payload, and returns how many.
 * They are one thread's, so the last is the latest. */
NET_INLINE uint32_t nettrace_skip_repeats(NetRow *row) {
  Cursor rest = row->rest;
  uint64_t ticks = row->ticks;
  uint32_t size = row->size;
  uint32_t repeats = 0;
  while (row->compressed && cursor_left(&rest) > 0 &&
         !(*rest.at & ~(NET_ROW_SORTED | NET_ROW_SIZE))) {
    uint8_t flags = cursor_u8(&rest);
    ticks += cursor_varint(&rest);
    if (flags & NET_ROW_SIZE)
      size = (uint32_t)cursor_varint(&rest);
    cursor_skip(&rest, size);
    repeats++;
  }
  row->rest = rest;
  row->ticks = ticks;
  row->size = size;
  row->sequence += repeats;
  return repeats;
}

/* False at the end of the block and after a bad row. */
NET_INLINE bool nettrace_next_row(NetRow *row) {
  if (cursor_left(&row->rest) == 0)
    return false;
  if (row->compressed)
    nettrace_compressed_row(row);
  else
    nettrace_plain_row(row);
  return !row->rest.failed;
}
