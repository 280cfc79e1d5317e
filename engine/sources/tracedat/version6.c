/* Version 6 is a fixed sequence of parts, most of which begin with their size. */
#include <stdio.h>

#include "sources/tracedat/file.h"

enum { OPTION_BUFFER = 3, OPTION_TRACECLOCK = 4, LABEL_SIZE = 10, FIRST_GUESS = 128 * 1024 };

typedef struct Walk {
  TraceFile *file;
  uint64_t offset;
  Bytes buffer;
  Cursor bytes; /* the part last taken */
  uint32_t cpus;
  bool names_clocks;
  ARRAY(uint64_t) instances;
} Walk;

static bool take(Walk *walk, uint64_t size, const char *what) {
  if (!tracedat_load(walk->file, walk->offset, size, &walk->buffer, &walk->bytes))
    return false;
  if (walk->bytes.failed)
    return tracedat_unreadable(walk->file, walk->offset, what);
  walk->offset += size;
  return true;
}

static bool take_sized(Walk *walk, size_t width, const char *what) {
  return take(walk, width, what) && take(walk, cursor_unsigned(&walk->bytes, width), what);
}

static bool skip_sized(Walk *walk, const char *what) {
  if (!take(walk, 4, what))
    return false;
  walk->offset += cursor_u32(&walk->bytes);
  return true;
}

static bool took_label(const Walk *walk, const char *label) {
  return memcmp(walk->bytes.at, label, LABEL_SIZE) == 0;
}

/* Nothing says how long the formats are, so more is read until they fit. */
static bool read_formats(Walk *walk) {
  TraceFormats *formats = &walk->file->formats;
  for (uint64_t size = FIRST_GUESS;; size *= 8) {
    Cursor bytes;
    if (!tracedat_load(walk->file, 0, size, &walk->buffer, &bytes))
      return false;
    bool whole_file = bytes.failed;
    bytes.failed = false;
    tracefmt_read_start(formats, &bytes);
    if (!tracefmt_read_headers(formats, &bytes) || !tracefmt_read_ftrace(formats, &bytes) ||
        !tracefmt_read_systems(formats, &bytes))
      return false;
    walk->offset = (uint64_t)(bytes.at - walk->buffer.items);
    if (!bytes.failed)
      return true;
    if (whole_file || size >= TRACEDAT_SECTION_LIMIT)
      return tracedat_unreadable(walk->file, walk->offset, "the event formats");
  }
}

static bool read_options(Walk *walk) {
  while (take(walk, 2, "the options")) {
    uint16_t id = cursor_u16(&walk->bytes);
    if (!id)
      return true;
    if (!take_sized(walk, 4, "the options"))
      return false;
    walk->names_clocks |= id == OPTION_TRACECLOCK;
    tracedat_read_option(walk->file, id, walk->bytes);
    if (id == OPTION_BUFFER && !array_push(&walk->instances, cursor_u64(&walk->bytes)))
      return source_no_memory(walk->file->source);
  }
  return false;
}

/* The list of clocks, with the chosen one in brackets, follows the table of CPUs. */
static bool read_clock(Walk *walk, char clock[TRACEDAT_CLOCK_SIZE]) {
  if (!take_sized(walk, 8, "the clock's name"))
    return false;
  const uint8_t *open = memchr(walk->bytes.at, '[', cursor_left(&walk->bytes));
  const uint8_t *close = open ? memchr(open, ']', (size_t)(walk->bytes.end - open)) : NULL;
  if (close)
    snprintf(clock, TRACEDAT_CLOCK_SIZE, "%.*s", (int)(close - open - 1), (const char *)open + 1);
  return true;
}

static bool read_instance(Walk *walk, bool is_top) {
  const char *what = "the table of CPUs";
  if (!take(walk, LABEL_SIZE, what))
    return false;
  if (took_label(walk, "latency  "))
    return tracedat_refuse_latency(walk->file, walk->offset);
  if (!took_label(walk, "flyrecord") || walk->cpus > TRACEDAT_EXTENT_LIMIT)
    return tracedat_unreadable(walk->file, walk->offset, what);
  uint64_t table = walk->offset, table_size = (uint64_t)walk->cpus * 16;
  char clock[TRACEDAT_CLOCK_SIZE] = "";
  walk->offset += table_size;
  if (walk->names_clocks && !read_clock(walk, clock))
    return false;
  walk->offset = table;
  /* trace-cmd fills in the table as it goes, but leaves it blank for a top instance that it only
   * keeps for the others' sake. */
  bool may_be_blank = is_top && walk->instances.count;
  bool read = take(walk, table_size, what);
  for (uint32_t cpu = 0; read && cpu < walk->cpus; cpu++) {
    TraceExtent extent = {.offset = cursor_u64(&walk->bytes),
                          .page_size = walk->file->formats.page_size,
                          .cpu = (int32_t)cpu};
    extent.size = cursor_u64(&walk->bytes);
    if (!extent.offset && !may_be_blank)
      tracedat_unfinished(walk->file);
    read = tracedat_add_extent(walk->file, extent, clock);
  }
  return read;
}

static bool read_parts(Walk *walk) {
  TraceFile *file = walk->file;
  if (!read_formats(walk) || !skip_sized(walk, "the kernel's symbols") ||
      !skip_sized(walk, "the printk formats") || !take_sized(walk, 8, "the names of threads") ||
      !tracedat_read_names(file, walk->bytes) || !take(walk, 4, "the number of CPUs"))
    return false;
  walk->cpus = cursor_u32(&walk->bytes);
  if (!take(walk, LABEL_SIZE, "the options"))
    return false;
  if (!took_label(walk, "options  "))
    walk->offset -= LABEL_SIZE;
  else if (!read_options(walk))
    return false;
  bool read = read_instance(walk, true);
  uint64_t file_size = reader_size(file->source->reader);
  for (size_t i = 0; read && i < walk->instances.count; i++) {
    walk->offset = walk->instances.items[i];
    if (!walk->offset)
      tracedat_unfinished(file);
    else if (walk->offset < file_size)
      read = read_instance(walk, false);
    else
      source_cut(file->source, file_size, "its buffers");
  }
  return read;
}

bool tracedat_read_version6(TraceFile *file) {
  Walk walk = {.file = file};
  bool read = read_parts(&walk);
  array_free(&walk.buffer);
  array_free(&walk.instances);
  return read;
}
