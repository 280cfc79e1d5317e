/* The kernel's descriptions of its tracepoints, which perf.data and trace.dat carry in one layout,
 * and the fields of events that follow them. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "core/source.h"

#define TRACEFMT_MAGIC "\x17\x08\x44tracing"

enum { TRACEFMT_TEXT_LIMIT = 1 << 20 };

typedef struct TraceFormat {
  uint32_t id;
  const char *name; /* system:event */
  const char *text;
  const char *print; /* the end of the text, after "print fmt:"; or NULL */
} TraceFormat;

/* Set `source`; the rest starts as zero. */
typedef struct TraceFormats {
  Source *source;
  Arena arena;
  Map by_id;
  ARRAY(Map *) symbol_caches;
  bool big_endian;
  uint32_t long_size; /* the kernel's, once the page header is read */
  uint32_t page_size;
} TraceFormats;

/* Each reads one part of the tracing data. Where that is cut or damaged the cursor fails; false
 * means that the source has. */
const char *tracefmt_read_start(TraceFormats *formats, Cursor *cursor); /* gives the version */
bool tracefmt_read_headers(TraceFormats *formats, Cursor *cursor);
bool tracefmt_read_ftrace(TraceFormats *formats, Cursor *cursor);
bool tracefmt_read_systems(TraceFormats *formats, Cursor *cursor);

static inline const TraceFormat *tracefmt_find(const TraceFormats *formats, uint64_t id) {
  return map_get_pointer(&formats->by_id, id);
}

/* Declares a tracepoint, whose payload is the record as the kernel wrote it. `ops` must hold
 * tracefmt_read and tracefmt_symbol. A tracepoint whose format is lost is `tracepoint:ID`, with no
 * fields. NULL with the error set. */
Schema *tracefmt_declare(TraceFormats *formats, uint64_t id, const SchemaOps *ops);
Value tracefmt_read(const Event *event, const Field *field);
Value tracefmt_symbol(const Event *event, const Field *field);

void tracefmt_free(TraceFormats *formats);
