#include "sources/nettrace/methods.h"

#include <stdio.h>
#include <sys/stat.h>

#include "core/recording.h"
#include "sources/nettrace/known_events.h"
#include "sources/nettrace/metadata.h"
#include "sources/nettrace/payload.h"
#include "sources/nettrace/rows.h"

/* Method/LoadVerbose and UnloadVerbose; in the rundown, DCStartVerbose and DCStopVerbose. */
enum { METHOD_LOADED = 143, METHOD_UNLOADED = 144 };

typedef struct Scan {
  NetFile file;
  NetMethods *methods;
  Interner *strings;
  Map method_events; /* a set of metadata ids */
  Arena scratch;
  Error error;
} Scan;

static bool note_metadata(void *context, uint32_t id, Cursor row) {
  Scan *scan = context;
  NetMetadata metadata;
  arena_reset(&scan->scratch);
  NetParse parse = nettrace_parse_metadata(&scan->file, row, &scan->scratch, &metadata);
  if (parse != NET_PARSED)
    return parse == NET_NO_MEMORY && error_no_memory(&scan->error);
  map_remove(&scan->method_events, id);
  if ((metadata.event_id != METHOD_LOADED && metadata.event_id != METHOD_UNLOADED) ||
      (strcmp(metadata.provider, NET_RUNTIME) != 0 && strcmp(metadata.provider, NET_RUNDOWN) != 0))
    return true;
  return map_put(&scan->method_events, id, 1) || error_no_memory(&scan->error);
}

static bool add_method(Scan *scan, Cursor payload) {
  cursor_skip(&payload, 2 * sizeof(uint64_t)); /* MethodID, ModuleID */
  NetMethod method = {.start = cursor_u64(&payload)};
  method.size = cursor_u32(&payload);
  cursor_skip(&payload, 2 * sizeof(uint32_t)); /* MethodToken, MethodFlags */
  arena_reset(&scan->scratch);
  size_t type_size;
  size_t name_size;
  char *type = nettrace_to_utf8(&scan->scratch, nettrace_utf16_text(&payload), &type_size);
  char *name = nettrace_to_utf8(&scan->scratch, nettrace_utf16_text(&payload), &name_size);
  if (payload.failed)
    return true;
  size_t size = type_size + 1 + name_size;
  char *joined = type && name ? arena_alloc(&scan->scratch, size + 1, 1) : NULL;
  if (joined) {
    snprintf(joined, size + 1, "%s.%s", type, name);
    method.name = intern(scan->strings, joined, size);
  }
  return (method.name && array_push(scan->methods, method)) || error_no_memory(&scan->error);
}

static bool scan_block(Scan *scan, const NetBlock *block) {
  bool has_events = block->kind == NET_BLOCK_EVENTS;
  if ((block->kind == NET_BLOCK_METADATA || (has_events && scan->file.version == 3)) &&
      !nettrace_each_metadata(&scan->file, block->body, note_metadata, scan))
    return false;
  if (!has_events || scan->method_events.count == 0)
    return true;
  NetRow row = nettrace_rows(&scan->file, block->body);
  while (nettrace_next_row(&row))
    if (map_get(&scan->method_events, row.metadata_id) &&
        !add_method(scan, cursor_over(row.payload, row.size, false)))
      return false;
  return true;
}

/* Damage ends the scan quietly: the main pass reports it when it gets there. */
static bool scan_file(NetMethods *methods, Source *source) {
  Scan scan = {.methods = methods, .strings = &source->recording->strings};
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", reader_descriptor(source->reader));
  scan.file.reader = reader_open(path, source->path, &scan.error);
  NetBlock block;
  bool more = scan.file.reader && nettrace_read_header(&scan.file) == NET_OK;
  while (more)
    more = nettrace_read_block(&scan.file, &block) == NET_OK && block.kind != NET_BLOCK_END &&
           scan_block(&scan, &block);
  if (scan.file.reader)
    reader_close(scan.file.reader);
  map_free(&scan.method_events);
  arena_free(&scan.scratch);
  return !error_failed(&scan.error) ||
         error_set(&source->recording->error, scan.error.status, "%s", scan.error.message);
}

static int by_start(const void *a, const void *b) {
  const NetMethod *first = a;
  const NetMethod *second = b;
  return (first->start > second->start) - (first->start < second->start);
}

bool nettrace_methods_load(NetMethods *methods, Source *source) {
  struct stat status;
  if (fstat(reader_descriptor(source->reader), &status) != 0 || !S_ISREG(status.st_mode)) {
    source_warn(source, "stacks show addresses, because a pipe gives the methods' names last; "
                        "save the trace to a file");
    return true;
  }
  if (!scan_file(methods, source))
    return false;
  if (methods->count == 0)
    source_warn(source, "stacks show addresses, because the trace names no methods; record with "
                        "DOTNET_EventPipeRundown=1 and let the process exit");
  else
    qsort(methods->items, methods->count, sizeof *methods->items, by_start);
  return true;
}

const char *nettrace_method_at(const NetMethods *methods, uint64_t address) {
  size_t low = 0;
  size_t high = methods->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (methods->items[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == 0)
    return NULL;
  const NetMethod *method = &methods->items[low - 1];
  return address - method->start < method->size ? method->name : NULL;
}
