#include "sources/tracedat/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "core/recording.h"
#include "sources/tracefmt/kernel.h"

enum { OPTION_DATE = 1, OPTION_CPUSTAT = 2, OPTION_OFFSET = 7, OPTION_TSC2NSEC = 14 };
enum { LEAST_PAGE = 32, NS_PER_MICROSECOND = 1000, DATE_ERROR_NS = 100000 };

bool tracedat_unreadable(const TraceFile *file, uint64_t offset, const char *what) {
  return source_fail(file->source, offset, "cannot read %s; the file is cut or damaged", what);
}

bool tracedat_refuse_latency(const TraceFile *file, uint64_t offset) {
  return source_fail(
      file->source, offset,
      "it holds a latency tracer's text, not events; record with `trace-cmd record -e`");
}

void tracedat_unfinished(const TraceFile *file) {
  file->source->truncated = true;
  source_warn(file->source,
              "the pages of some CPUs or instances are missing from its index and left out; %s",
              TRACEDAT_RESTORE_ADVICE);
}

static bool make_room(TraceFile *file, uint64_t offset, uint64_t size, Bytes *buffer) {
  if (size > TRACEDAT_SECTION_LIMIT)
    return source_fail(file->source, offset,
                       "a section is larger than the limit of %d MiB; the file is damaged",
                       TRACEDAT_SECTION_LIMIT >> 20);
  return array_reserve(buffer, size + 1) || source_no_memory(file->source);
}

/* A sound file is read a few times at most, but many offsets can lead to one place. */
static bool count_load(TraceFile *file, uint64_t offset, uint64_t size) {
  file->loaded += size;
  return file->loaded / TRACEDAT_REREAD_LIMIT <= reader_size(file->source->reader) ||
         source_fail(file->source, offset,
                     "its parts overlap more than the limit of %d times; the file is damaged",
                     TRACEDAT_REREAD_LIMIT);
}

bool tracedat_load(TraceFile *file, uint64_t offset, uint64_t size, Bytes *buffer, Cursor *bytes) {
  Reader *reader = file->source->reader;
  uint64_t there = reader_size(reader) > offset ? reader_size(reader) - offset : 0;
  there = there < size ? there : size;
  *bytes = cursor_over(NULL, 0, false);
  if (!count_load(file, offset, there) || !make_room(file, offset, there, buffer))
    return false;
  size_t got = there ? reader_read_at(reader, offset, buffer->items, (size_t)there) : 0;
  *bytes = cursor_over(buffer->items, got, file->formats.big_endian);
  bytes->failed = got < size;
  return !error_failed(&file->source->recording->error);
}

static bool unpack(TraceFile *file, uint64_t offset, Cursor packed, uint8_t *into, size_t size) {
  bool whole = false;
  if (file->compression == TRACE_ZSTD) {
    if (!file->zstd && !(file->zstd = ZSTD_createDCtx()))
      return source_no_memory(file->source);
    whole = ZSTD_decompressDCtx(file->zstd, into, size, packed.at, cursor_left(&packed)) == size;
  } else if (file->compression == TRACE_ZLIB) {
    uLongf got = size;
    int status = uncompress(into, &got, packed.at, cursor_left(&packed));
    if (status == Z_MEM_ERROR)
      return source_no_memory(file->source);
    whole = status == Z_OK && got == size;
  }
  return whole ||
         source_fail(file->source, offset, "cannot unpack a compressed block; the file is damaged");
}

bool tracedat_load_packed(TraceFile *file, uint64_t *offset, Bytes *buffer, Cursor *bytes) {
  Cursor sizes, packed;
  if (!tracedat_load(file, *offset, 8, &file->packed, &sizes))
    return false;
  uint32_t packed_size = cursor_u32(&sizes), size = cursor_u32(&sizes);
  if (!tracedat_load(file, *offset + 8, packed_size, &file->packed, &packed) ||
      !make_room(file, *offset, size, buffer))
    return false;
  *bytes = cursor_over(buffer->items, size, file->formats.big_endian);
  if (sizes.failed || packed.failed) {
    cursor_fail(bytes);
    return true;
  }
  if (!unpack(file, *offset, packed, buffer->items, size))
    return false;
  *offset += 8 + (uint64_t)packed_size;
  return true;
}

bool tracedat_add_extent(TraceFile *file, TraceExtent extent, const char *clock) {
  Source *source = file->source;
  if (!extent.size)
    return true;
  if (extent.page_size < LEAST_PAGE || extent.page_size > TRACEDAT_PAGE_LIMIT)
    return source_fail(source, extent.offset,
                       "a page of %" PRIu32
                       " bytes is outside the limits of %d and %d; the file is damaged",
                       extent.page_size, LEAST_PAGE, TRACEDAT_PAGE_LIMIT);
  if (file->extents.count == TRACEDAT_EXTENT_LIMIT)
    return source_fail(source, extent.offset, "it has more CPU buffers than the limit of %d",
                       TRACEDAT_EXTENT_LIMIT);
  if (*clock && *file->clock && strncmp(clock, file->clock, sizeof file->clock - 1) != 0)
    return source_fail(
        source, extent.offset,
        "its instances use the clocks %s and %.31s, which cannot be related; give each the same -C",
        file->clock, clock);
  if (*clock)
    snprintf(file->clock, sizeof file->clock, "%s", clock);
  return array_push(&file->extents, extent) || source_no_memory(source);
}

static uint64_t statistic(const char *text, const char *label) {
  const char *at = strstr(text, label);
  return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

void tracedat_read_option(TraceFile *file, uint16_t id, Cursor data) {
  SourceClock *clock = &file->source->clock;
  if (id == OPTION_DATE) {
    int64_t microseconds = strtoll(cursor_string(&data), NULL, 0);
    clock->to_unix =
        data.failed ? NO_TIME : time_from_ticks(microseconds, NS_PER_SECOND / NS_PER_MICROSECOND);
    clock->unix_error = DATE_ERROR_NS;
  } else if (id == OPTION_OFFSET) {
    file->time_offset = time_add(file->time_offset, strtoll(cursor_string(&data), NULL, 0));
  } else if (id == OPTION_TSC2NSEC) {
    file->tick_multiplier = cursor_u32(&data);
    file->tick_shift = cursor_u32(&data) % 64;
  } else if (id == OPTION_CPUSTAT) {
    const char *text = cursor_string(&data);
    file->overwritten += statistic(text, "\noverrun:") + statistic(text, "\ncommit overrun:") +
                         statistic(text, "\ndropped events:");
  }
}

bool tracedat_read_names(TraceFile *file, Cursor text) {
  for (const uint8_t *end; (end = memchr(text.at, '\n', cursor_left(&text)));) {
    const char *line = (const char *)cursor_take(&text, (size_t)(end + 1 - text.at));
    size_t digits = strspn(line, "0123456789");
    if (!digits || line[digits] != ' ')
      continue;
    const char *name = line + digits + 1;
    if (!tracefmt_name_thread(file->source, strtoll(line, NULL, 10),
                              value_text(name, (size_t)((const char *)end - name))))
      return false;
  }
  return true;
}

void tracedat_file_free(TraceFile *file) {
  tracefmt_free(&file->formats);
  array_free(&file->extents);
  array_free(&file->packed);
  ZSTD_freeDCtx(file->zstd);
}
