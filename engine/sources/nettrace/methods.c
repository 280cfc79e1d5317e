#include "sources/nettrace/methods.h"

#include <stdio.h>
#include <sys/stat.h>

#include "core/recording.h"
#include "sources/nettrace/known_events.h"
#include "sources/nettrace/metadata.h"
#include "sources/nettrace/payload.h"
#include "sources/nettrace/rows.h"
#include "sources/nettrace/threads.h"

/* Method/LoadVerbose and UnloadVerbose; in the rundown, DCStartVerbose and DCStopVerbose. */
enum { METHOD_LOADED = 143, METHOD_UNLOADED = 144 };
enum { PROCESS_MAPPING = 3, PROCESS_SYMBOL = 4 };

typedef enum Naming { NAMES_NOTHING, NAMES_METHOD, NAMES_SYMBOL, NAMES_MAPPING } Naming;

typedef struct Scan {
  NetFile file;
  NetMethods *methods;
  Interner *strings;
  NetThreads threads;
  Map namings; /* by metadata id */
  Arena scratch;
  Error error;
} Scan;

static Naming naming_of(const NetMetadata *metadata) {
  uint32_t id = metadata->event_id;
  if (strcmp(metadata->provider, NET_SYSTEM) == 0)
    return id == PROCESS_SYMBOL    ? NAMES_SYMBOL
           : id == PROCESS_MAPPING ? NAMES_MAPPING
                                   : NAMES_NOTHING;
  bool of_runtime =
      strcmp(metadata->provider, NET_RUNTIME) == 0 || strcmp(metadata->provider, NET_RUNDOWN) == 0;
  return of_runtime && (id == METHOD_LOADED || id == METHOD_UNLOADED) ? NAMES_METHOD
                                                                      : NAMES_NOTHING;
}

static bool note_metadata(void *context, uint32_t id, Cursor row) {
  Scan *scan = context;
  NetMetadata metadata;
  arena_reset(&scan->scratch);
  NetParse parse = nettrace_parse_metadata(&scan->file, row, &scan->scratch, &metadata);
  if (parse != NET_PARSED)
    return parse == NET_NO_MEMORY && error_no_memory(&scan->error);
  map_remove(&scan->namings, id);
  Naming naming = naming_of(&metadata);
  return !naming || map_put(&scan->namings, id, naming) || error_no_memory(&scan->error);
}

static bool add_named(Scan *scan, NetRange range, const void *name, size_t size) {
  range.name = name ? intern(scan->strings, name, size) : NULL;
  return (range.name && array_push(&scan->methods->named, range)) || error_no_memory(&scan->error);
}

/* Its end is inclusive. Without root, the kernel's symbols are listed as spanning all addresses. */
static NetRange take_range(int32_t pid, Cursor *payload) {
  NetRange range = {.pid = pid, .mapping = cursor_varint(payload)};
  range.start = cursor_varint(payload);
  uint64_t beyond_start = cursor_varint(payload) - range.start;
  range.size = beyond_start < INT64_MAX && !payload->failed ? beyond_start + 1 : 0;
  return range;
}

static bool add_mapping(Scan *scan, int32_t pid, Cursor payload) {
  NetRange range = take_range(pid, &payload);
  return !range.size || array_push(&scan->methods->mappings, range) ||
         error_no_memory(&scan->error);
}

static bool add_symbol(Scan *scan, int32_t pid, Cursor payload) {
  cursor_varint(&payload); /* Id */
  NetRange range = take_range(pid, &payload);
  Cursor name = cursor_slice(&payload, cursor_u16(&payload));
  if (!range.size || !cursor_left(&name))
    return true;
  if (!map_put(&scan->methods->listed_in, range.mapping, UINT64_C(1) << 32 | (uint32_t)pid))
    return error_no_memory(&scan->error);
  return add_named(scan, range, name.at, cursor_left(&name));
}

static bool add_method(Scan *scan, int32_t pid, Cursor payload) {
  cursor_skip(&payload, 2 * sizeof(uint64_t)); /* MethodID, ModuleID */
  NetRange method = {.pid = pid, .start = cursor_u64(&payload)};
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
  if (joined)
    snprintf(joined, size + 1, "%s.%s", type, name);
  return add_named(scan, method, joined, size);
}

static bool scan_row(Scan *scan, const NetRow *row) {
  Naming naming = (Naming)map_get(&scan->namings, row->metadata_id);
  if (!naming)
    return true;
  const NetThread *thread = nettrace_thread(&scan->threads, row->thread);
  Cursor payload = cursor_over(row->payload, row->size, false);
  if (!thread)
    return false;
  return naming == NAMES_METHOD   ? add_method(scan, thread->pid, payload)
         : naming == NAMES_SYMBOL ? add_symbol(scan, thread->pid, payload)
                                  : add_mapping(scan, thread->pid, payload);
}

static bool scan_block(Scan *scan, const NetBlock *block) {
  if (nettrace_is_about_threads(block))
    return nettrace_threads_read(&scan->threads, block);
  bool has_events = block->kind == NET_BLOCK_EVENTS;
  if ((block->kind == NET_BLOCK_METADATA || (has_events && scan->file.version == 3)) &&
      !nettrace_each_metadata(&scan->file, block->body, note_metadata, scan))
    return false;
  if (!has_events || scan->namings.count == 0)
    return true;
  NetRow row = nettrace_rows(&scan->file, block->body);
  while (nettrace_next_row(&row))
    if (!scan_row(scan, &row))
      return false;
  return true;
}

/* A damaged block ends the scan quietly: the main pass reports it when it gets there. */
static bool scan_file(NetMethods *methods, Source *source) {
  Scan scan = {.methods = methods, .strings = &source->recording->strings};
  scan.threads = (NetThreads){.source = source, .file = &scan.file};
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
  nettrace_threads_free(&scan.threads);
  map_free(&scan.namings);
  arena_free(&scan.scratch);
  if (error_failed(&scan.error))
    error_set(&source->recording->error, scan.error.status, "%s", scan.error.message);
  return !error_failed(&source->recording->error);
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
  if (methods->named.count == 0)
    source_warn(source, "stacks show addresses, because the trace names no methods; record with "
                        "DOTNET_EventPipeRundown=1 and let the process exit");
  nettrace_ranges_sort(&methods->named);
  nettrace_ranges_sort(&methods->mappings);
  return true;
}

/* Of processes that share a mapping, only one may have its symbols listed. */
const char *nettrace_method_at(const NetMethods *methods, int32_t pid, uint64_t address) {
  const NetRange *own = nettrace_range_at(&methods->named, pid, address);
  if (own)
    return own->name;
  const NetRange *mapping = nettrace_range_at(&methods->mappings, pid, address);
  uint64_t other = mapping ? map_get(&methods->listed_in, mapping->mapping) : 0;
  const NetRange *shared =
      other ? nettrace_range_at(&methods->named, (int32_t)other, address) : NULL;
  return shared && shared->mapping == mapping->mapping ? shared->name : NULL;
}

void nettrace_methods_free(NetMethods *methods) {
  array_free(&methods->named);
  array_free(&methods->mappings);
  map_free(&methods->listed_in);
}
