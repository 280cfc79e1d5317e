/* Version 7 has a chain of option sections, which point to all the other sections. */
#include "sources/tracedat/file.h"

/* A section has the id of the option that points to it. */
enum {
  ID_OPTIONS = 0,
  ID_BUFFER = 3,
  ID_HEADER_INFO = 16,
  ID_FTRACE_EVENTS = 17,
  ID_EVENT_FORMATS = 18,
  ID_CMDLINES = 21,
  ID_BUFFER_TEXT = 22,
};
enum { SECTION_HEADER_SIZE = 16, SECTION_COMPRESSED = 1 };

typedef struct Walk {
  TraceFile *file;
  Bytes options;
  Bytes section;
  uint32_t seen; /* a bit for each id */
  Map visited;   /* the offsets of option sections */
} Walk;

typedef struct SectionHeader {
  bool there;
  bool compressed;
  uint64_t size;
} SectionHeader;

static bool read_section_header(TraceFile *file, uint64_t offset, uint16_t id,
                                SectionHeader *header) {
  Cursor bytes;
  if (!tracedat_load(file, offset, SECTION_HEADER_SIZE, &file->packed, &bytes))
    return false;
  uint16_t found = cursor_u16(&bytes);
  header->compressed = cursor_u16(&bytes) & SECTION_COMPRESSED;
  cursor_u32(&bytes);
  header->size = cursor_u64(&bytes);
  header->there = !bytes.failed;
  return !header->there || found == id || tracedat_unreadable(file, offset, "a section");
}

/* The cursor fails if the file ends first. */
static bool load_section(TraceFile *file, uint64_t offset, uint16_t id, Bytes *buffer,
                         Cursor *bytes) {
  SectionHeader header;
  if (!read_section_header(file, offset, id, &header))
    return false;
  if (!header.there) {
    *bytes = cursor_over(NULL, 0, false);
    cursor_fail(bytes);
    return true;
  }
  offset += SECTION_HEADER_SIZE;
  return header.compressed ? tracedat_load_packed(file, &offset, buffer, bytes)
                           : tracedat_load(file, offset, header.size, buffer, bytes);
}

static bool read_description(Walk *walk, uint16_t id, uint64_t offset) {
  TraceFile *file = walk->file;
  Cursor bytes;
  if (walk->seen >> id & 1)
    return true;
  walk->seen |= 1u << id;
  if (!load_section(file, offset, id, &walk->section, &bytes))
    return false;
  bool read = id == ID_HEADER_INFO     ? tracefmt_read_headers(&file->formats, &bytes)
              : id == ID_FTRACE_EVENTS ? tracefmt_read_ftrace(&file->formats, &bytes)
              : id == ID_EVENT_FORMATS
                  ? tracefmt_read_systems(&file->formats, &bytes)
                  : tracedat_read_names(file, cursor_slice(&bytes, cursor_u64(&bytes)));
  return read && (!bytes.failed || tracedat_unreadable(file, offset,
                                                       id == ID_CMDLINES ? "the names of threads"
                                                                         : "the event formats"));
}

static bool read_instance(Walk *walk, Cursor *data) {
  SectionHeader header;
  if (!read_section_header(walk->file, cursor_u64(data), ID_BUFFER, &header))
    return false;
  cursor_string(data);
  const char *clock = cursor_string(data);
  TraceExtent extent = {.page_size = cursor_u32(data), .compressed = header.compressed};
  if (!header.there)
    cursor_fail(data);
  walk->seen |= 1u << ID_BUFFER;
  for (uint32_t left = cursor_u32(data); left && !data->failed; left--) {
    extent.cpu = (int32_t)cursor_u32(data);
    extent.offset = cursor_u64(data);
    extent.size = cursor_u64(data);
    if (!tracedat_add_extent(walk->file, extent, clock))
      return false;
  }
  return true;
}

static bool read_option(Walk *walk, uint64_t offset, uint16_t id, Cursor *data) {
  switch (id) {
  case ID_BUFFER:
    return read_instance(walk, data);
  case ID_HEADER_INFO:
  case ID_FTRACE_EVENTS:
  case ID_EVENT_FORMATS:
  case ID_CMDLINES:
    return read_description(walk, id, cursor_u64(data));
  case ID_BUFFER_TEXT:
    return tracedat_refuse_latency(walk->file, offset);
  default:
    tracedat_read_option(walk->file, id, *data);
    return true;
  }
}

/* The last option of a section has the offset of the next section. */
static bool read_options(Walk *walk, Cursor options, uint64_t *offset) {
  for (;;) {
    uint16_t id = cursor_u16(&options);
    Cursor data = cursor_slice(&options, cursor_u32(&options));
    uint64_t next = id == ID_OPTIONS ? cursor_u64(&data) : 0;
    if (!data.failed && !read_option(walk, *offset, id, &data))
      return false;
    if (data.failed || map_get(&walk->visited, next))
      return tracedat_unreadable(walk->file, *offset, "the options");
    if (id == ID_OPTIONS) {
      *offset = next;
      return true;
    }
  }
}

/* trace-cmd writes an instance's pages, then their index, and only then links that to the chain. */
static bool check_end_of_chain(Walk *walk, uint64_t last) {
  SectionHeader header;
  Cursor next;
  if (!read_section_header(walk->file, last, ID_OPTIONS, &header) ||
      !tracedat_load(walk->file, last + SECTION_HEADER_SIZE + header.size, 2, &walk->section,
                     &next))
    return false;
  if (cursor_u16(&next) == ID_BUFFER)
    tracedat_unfinished(walk->file);
  return true;
}

static bool read_chain(Walk *walk, uint64_t offset) {
  Source *source = walk->file->source;
  uint64_t last = 0;
  while (offset) {
    Cursor options;
    last = offset > last ? offset : last;
    if (!map_put(&walk->visited, offset, true))
      return source_no_memory(source);
    if (!load_section(walk->file, offset, ID_OPTIONS, &walk->options, &options))
      return false;
    if (options.failed) {
      source_cut(source, reader_size(source->reader), "its options");
      break;
    }
    if (!read_options(walk, options, &offset))
      return false;
  }
  /* An empty CPU leaves no mark among the pages, so they cannot be counted off without it. */
  if (!(walk->seen >> ID_BUFFER & 1))
    return source_fail(source, reader_size(source->reader),
                       "the file ends before the index that tells which CPU each page is from, "
                       "which version 7 keeps last; copy it again or, %s",
                       TRACEDAT_RESTORE_ADVICE);
  return check_end_of_chain(walk, last);
}

bool tracedat_read_version7(TraceFile *file, Cursor rest) {
  const char *compression = cursor_string(&rest);
  cursor_string(&rest);
  uint64_t first_options = cursor_u64(&rest);
  if (rest.failed)
    return tracedat_unreadable(file, 0, "the header");
  file->compression = strcmp(compression, "zstd") == 0   ? TRACE_ZSTD
                      : strcmp(compression, "zlib") == 0 ? TRACE_ZLIB
                                                         : TRACE_PLAIN;
  if (file->compression == TRACE_PLAIN && strcmp(compression, "none") != 0)
    return source_fail(
        file->source, 0,
        "it is compressed with %.32s; unpack it with `trace-cmd convert --compression none`",
        compression);
  Walk walk = {.file = file};
  bool read = read_chain(&walk, first_options);
  array_free(&walk.options);
  array_free(&walk.section);
  map_free(&walk.visited);
  return read;
}
