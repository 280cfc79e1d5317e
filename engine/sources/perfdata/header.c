#include "sources/perfdata/header.h"

#include <inttypes.h>

#include "sources/perfdata/input.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define OLD_MAGIC "PERFFILE"

enum {
  MAGIC_SIZE = 8,
  PIPE_HEADER_SIZE = 16,
  FILE_HEADER_SIZE = 104,
  SECTION_SIZE = 16,
  /* How far past the first kernel record to look for the names of events. */
  LOOKAHEAD = 256 * 1024,
};

typedef struct Section {
  uint64_t offset;
  uint64_t size;
} Section;

bool perfdata_detect(Source *source, const uint8_t *head, size_t size) {
  (void)source;
  return size >= MAGIC_SIZE &&
         (memcmp(head, MAGIC, MAGIC_SIZE) == 0 || memcmp(head, SWAPPED_MAGIC, MAGIC_SIZE) == 0 ||
          memcmp(head, OLD_MAGIC, MAGIC_SIZE) == 0);
}

/* The input from `offset` on: at least `size` bytes, or a failed cursor. */
static Cursor peek_at(const PerfHeader *header, uint64_t offset, size_t size) {
  const uint8_t *data = NULL;
  size_t there = reader_peek(header->source->reader, (size_t)offset + size, &data);
  Cursor cursor = cursor_over(data, there, header->attrs.big_endian);
  if (!cursor_skip(&cursor, offset) || cursor_left(&cursor) < size)
    cursor_fail(&cursor);
  return cursor;
}

static bool ends_early(const PerfHeader *header, uint64_t offset) {
  return source_fail(header->source, offset,
                     "the file ends inside its header, before any event; record it again");
}

static bool too_large(const PerfHeader *header, uint64_t offset) {
  return source_fail(header->source, offset,
                     "a part of the header is larger than the limit of %d MiB; the file is damaged",
                     PERFDATA_SECTION_LIMIT >> 20);
}

static bool precedes_samples(uint32_t type) {
  if (type >= RECORD_KERNEL_TYPES)
    return type != RECORD_FINISHED_ROUND && type != RECORD_FINISHED_INIT &&
           type != RECORD_COMPRESSED && type != RECORD_COMPRESSED2 && type != RECORD_AUXTRACE;
  return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
         type == PERF_RECORD_FORK;
}

/* Finds where the describing records of the pipe form end. */
static bool measure_prologue(PerfHeader *header) {
  uint64_t offset = PIPE_HEADER_SIZE, first_kernel = 0;
  while (!first_kernel || offset - first_kernel < LOOKAHEAD) {
    PerfRecord record;
    RecordState state = perfdata_peek_record(peek_at(header, offset, RECORD_HEADER_SIZE), &record);
    if (state == RECORD_PARTIAL)
      state = perfdata_peek_record(peek_at(header, offset, record.size), &record);
    header->complete = first_kernel || state != RECORD_PARTIAL;
    if (state != RECORD_WHOLE || !precedes_samples(record.type))
      break;
    uint64_t size = record.size + perfdata_record_appendix(&record);
    if (offset + size > PERFDATA_SECTION_LIMIT)
      return too_large(header, offset);
    if (peek_at(header, offset, (size_t)size).failed) {
      header->complete = false;
      break;
    }
    if (!first_kernel && record.type < RECORD_KERNEL_TYPES)
      first_kernel = offset;
    offset += size;
  }
  header->described_until = offset;
  header->complete |= !header->source->recording->follow;
  return true;
}

/* The attrs come first, as what names them may precede them. */
static bool read_prologue(PerfHeader *header, bool attrs) {
  Cursor all = peek_at(header, 0, (size_t)header->described_until);
  Cursor rest = cursor_slice(&all, header->described_until);
  cursor_skip(&rest, PIPE_HEADER_SIZE);
  for (PerfRecord record; perfdata_peek_record(rest, &record) == RECORD_WHOLE;) {
    uint64_t offset = header->described_until - cursor_left(&rest);
    cursor_skip(&rest, record.size);
    Cursor appendix = cursor_slice(&rest, perfdata_record_appendix(&record));
    if ((record.type == RECORD_ATTR) == attrs &&
        !perfdata_read_header_record(header, &record, appendix, offset))
      return false;
  }
  return true;
}

static bool read_pipe_form(PerfHeader *header) {
  header->data_start = PIPE_HEADER_SIZE;
  if (!measure_prologue(header))
    return false;
  return !header->complete || (read_prologue(header, true) && read_prologue(header, false));
}

static Section take_section(Cursor *cursor) {
  uint64_t offset = cursor_u64(cursor);
  return (Section){offset, cursor_u64(cursor)};
}

/* The cursor fails if the file ends first; false is an error. */
static bool load(const PerfHeader *header, Section section, Bytes *buffer, Cursor *bytes) {
  Reader *reader = header->source->reader;
  uint64_t file_size = reader_size(reader);
  *bytes = cursor_over(NULL, 0, header->attrs.big_endian);
  bytes->failed = section.offset > file_size || section.size > file_size - section.offset;
  if (bytes->failed || !section.size)
    return true;
  if (section.size > PERFDATA_SECTION_LIMIT)
    return too_large(header, section.offset);
  if (!array_reserve(buffer, section.size))
    return source_no_memory(header->source);
  size_t got = reader_read_at(reader, section.offset, buffer->items, (size_t)section.size);
  *bytes = cursor_over(buffer->items, got, header->attrs.big_endian);
  bytes->failed = got < section.size;
  return !error_failed(&header->source->recording->error);
}

/* Each entry is a perf_event_attr, and then where its ids are. */
static bool read_attrs(PerfHeader *header, Section table, uint64_t entry_size) {
  if (entry_size <= SECTION_SIZE || table.size % entry_size)
    return source_fail(header->source, PIPE_HEADER_SIZE,
                       "the list of events has entries of %" PRIu64 " bytes; the file is damaged",
                       entry_size);
  Bytes entry_buffer = {0}, id_buffer = {0};
  Cursor entries, ids;
  bool read = load(header, table, &entry_buffer, &entries) &&
              (!entries.failed || ends_early(header, table.offset));
  uint64_t id_bytes = 0;
  for (uint64_t offset = table.offset; read && cursor_left(&entries); offset += entry_size) {
    Cursor attr = cursor_slice(&entries, entry_size - SECTION_SIZE);
    read =
        load(header, take_section(&entries), &id_buffer, &ids) &&
        (!ids.failed || ends_early(header, offset)) &&
        ((id_bytes += cursor_left(&ids)) <= PERFDATA_SECTION_LIMIT || too_large(header, offset)) &&
        perfdata_add_attr(&header->attrs, header->source, offset, attr, ids);
  }
  array_free(&entry_buffer);
  array_free(&id_buffer);
  return read;
}

/* The bits are in longs, whose width only shows in which way the host name's bit is set. */
static uint64_t take_feature_bits(Cursor *cursor) {
  uint64_t bits = cursor_u64(cursor), as_halves = bits << 32 | bits >> 32;
  bool narrow =
      cursor->big_endian && !(bits >> FEATURE_HOSTNAME & 1) && as_halves >> FEATURE_HOSTNAME & 1;
  return narrow ? as_halves : bits;
}

/* After the records comes a list with a section for each bit. */
static bool read_features(PerfHeader *header, uint64_t bits) {
  Bytes buffer = {0};
  Section entry = {header->data_end, SECTION_SIZE};
  bool read = true, whole = true;
  for (unsigned feature = 0; feature < 64 && read && whole; feature++) {
    if (!(bits >> feature & 1))
      continue;
    Cursor bytes;
    read = load(header, entry, &buffer, &bytes);
    Section section = take_section(&bytes);
    uint64_t file_size = reader_size(header->source->reader);
    whole =
        !bytes.failed && section.offset <= file_size && section.size <= file_size - section.offset;
    if (read && whole && perfdata_uses_feature(feature))
      read = load(header, section, &buffer, &bytes) &&
             perfdata_read_feature(header, feature, bytes, section.offset);
    entry.offset += SECTION_SIZE;
  }
  if (read && !whole)
    source_cut(header->source, reader_size(header->source->reader),
               "the descriptions that follow its records");
  array_free(&buffer);
  return read;
}

static bool read_file_form(PerfHeader *header) {
  Source *source = header->source;
  if (!reader_make_seekable(source->reader))
    return false;
  header->descriptor = perfdata_plain_descriptor(source->reader);
  Cursor fields = peek_at(header, PIPE_HEADER_SIZE, FILE_HEADER_SIZE - PIPE_HEADER_SIZE);
  uint64_t entry_size = cursor_u64(&fields);
  Section attrs = take_section(&fields), data = take_section(&fields);
  take_section(&fields);
  uint64_t features = take_feature_bits(&fields);
  if (fields.failed)
    return ends_early(header, reader_size(source->reader));
  if (data.offset < FILE_HEADER_SIZE || data.offset > INT64_MAX / 2 || data.size > INT64_MAX / 2)
    return source_fail(source, PIPE_HEADER_SIZE,
                       "the header puts the records outside the file; it is damaged");
  if (!read_attrs(header, attrs, entry_size))
    return false;
  header->complete = true;
  header->in_directory = features >> FEATURE_DIR_FORMAT & 1;
  header->data_start = data.offset;
  if (data.size) {
    header->data_end = data.offset + data.size;
    return header->data_end > reader_size(source->reader) || read_features(header, features);
  }
  source->truncated = true;
  source_warn(
      source,
      "perf did not finish this file, so it is read as far as it goes; stop perf with Ctrl-C "
      "or SIGTERM, or record with `-o -`, which writes the descriptions first");
  return true;
}

bool perfdata_read_header(PerfHeader *header) {
  Source *source = header->source;
  header->formats.source = header->spaces.source = source;
  header->data_end = PERFDATA_OPEN_END;
  Cursor start = peek_at(header, 0, PIPE_HEADER_SIZE);
  const uint8_t *magic = cursor_take(&start, MAGIC_SIZE);
  if (!magic)
    return source->recording->follow || ends_early(header, MAGIC_SIZE);
  if (memcmp(magic, OLD_MAGIC, MAGIC_SIZE) == 0)
    return source_fail(source, 0,
                       "this is version 1 of perf.data, from before Linux 3.4; give gcm the output "
                       "of `perf script`");
  header->attrs.big_endian = start.big_endian = memcmp(magic, SWAPPED_MAGIC, MAGIC_SIZE) == 0;
  uint64_t size = cursor_u64(&start);
  if (size != PIPE_HEADER_SIZE && size != FILE_HEADER_SIZE)
    return source_fail(source, MAGIC_SIZE,
                       "the header's size is %" PRIu64 ", not 16 or 104; the file is damaged",
                       size);
  header->descriptor = perfdata_plain_descriptor(source->reader);
  if (!(size == PIPE_HEADER_SIZE ? read_pipe_form(header) : read_file_form(header)))
    return false;
  return !header->complete || header->attrs.list.count ||
         source_fail(source, size, "the file describes no event; it is cut or damaged");
}

void perfdata_header_free(PerfHeader *header) {
  perfdata_attrs_free(&header->attrs);
  tracefmt_free(&header->formats);
  perfdata_spaces_free(&header->spaces);
}
