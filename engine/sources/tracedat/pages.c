#include "sources/tracedat/pages.h"

enum { BLOCK_SIZE = 64 * 1024 };

/* A record begins with 5 bits of type and 27 of time since the one before. */
enum {
  TYPE_BITS = 5,
  DELTA_BITS = 27,
  TYPE_LONG = 0,
  TYPE_PADDING = 29,
  TYPE_TIME_EXTEND = 30,
  TYPE_TIME_STAMP = 31
};

#define DELTA_MASK ((UINT32_C(1) << DELTA_BITS) - 1)
#define STAMP_MASK ((UINT64_C(1) << (DELTA_BITS + 32)) - 1)
#define PAGE_LENGTH_MASK ((UINT64_C(1) << 27) - 1)
#define PAGE_FOLLOWS_LOSS (UINT64_C(1) << 31)
#define PAGE_COUNTS_LOSS (UINT64_C(1) << 30)

void tracedat_pages_rewind(TracePages *pages, TraceExtent extent) {
  Cursor none = cursor_over(NULL, 0, false);
  *pages = (TracePages){.extent = extent,
                        .offset = extent.offset,
                        .buffer = pages->buffer,
                        .block = none,
                        .page = none};
}

static SourceStep damaged(const TracePages *pages, const TraceFile *file) {
  source_fail(file->source, pages->block_offset,
              "a page of CPU %d in this block runs past its end; the file is damaged",
              pages->extent.cpu);
  return SOURCE_FAILED;
}

static SourceStep load_chunk(TracePages *pages, TraceFile *file) {
  if (pages->offset == pages->extent.offset) {
    Cursor count;
    if (!tracedat_load(file, pages->offset, 4, &pages->buffer, &count))
      return SOURCE_FAILED;
    pages->chunks_left = cursor_u32(&count);
    pages->cut = count.failed;
    pages->offset += 4;
  }
  if (!pages->chunks_left)
    return SOURCE_END;
  pages->chunks_left--;
  return tracedat_load_packed(file, &pages->offset, &pages->buffer, &pages->block) ? SOURCE_EVENT
                                                                                   : SOURCE_FAILED;
}

static SourceStep load_plain(TracePages *pages, TraceFile *file) {
  uint64_t left = pages->extent.size - (pages->offset - pages->extent.offset);
  uint64_t size = (uint64_t)(BLOCK_SIZE / pages->extent.page_size + 1) * pages->extent.page_size;
  size = size < left ? size : left;
  if (!size)
    return SOURCE_END;
  pages->offset += size;
  return tracedat_load(file, pages->block_offset, size, &pages->buffer, &pages->block)
             ? SOURCE_EVENT
             : SOURCE_FAILED;
}

static SourceStep load_block(TracePages *pages, TraceFile *file, size_t *memory) {
  size_t before = pages->buffer.capacity;
  pages->block_offset = pages->offset;
  SourceStep step = pages->cut                 ? SOURCE_END
                    : pages->extent.compressed ? load_chunk(pages, file)
                                               : load_plain(pages, file);
  pages->cut |= pages->block.failed;
  pages->block.failed = false;
  *memory += pages->buffer.capacity - before;
  if (pages->cut)
    source_cut(file->source, reader_size(file->source->reader), "its buffers");
  if (*memory <= TRACEDAT_BUFFERS_LIMIT)
    return step;
  source_fail(file->source, pages->block_offset,
              "one block of each CPU comes to more than the limit of %d MiB",
              TRACEDAT_BUFFERS_LIMIT >> 20);
  return SOURCE_FAILED;
}

/* A page has its time, its length with two flags, the records, and perhaps a count of lost ones. */
static bool open_page(TracePages *pages, size_t long_size) {
  size_t left = cursor_left(&pages->block);
  Cursor page =
      cursor_slice(&pages->block, left < pages->extent.page_size ? left : pages->extent.page_size);
  pages->ticks = cursor_u64(&page);
  uint64_t commit = cursor_unsigned(&page, long_size), length = commit & PAGE_LENGTH_MASK;
  bool whole = !page.failed && length <= cursor_left(&page);
  pages->page = cursor_slice(&page, whole ? length : cursor_left(&page));
  if (commit & PAGE_FOLLOWS_LOSS) {
    int64_t lost = commit & PAGE_COUNTS_LOSS ? cursor_signed(&page, long_size) : 0;
    pages->lost = lost > 0 ? lost : TRACEDAT_UNKNOWN_LOSS;
  }
  return whole || (pages->cut && left < pages->extent.page_size);
}

/* False for padding and for records that only move the time. */
static inline bool take_record(TracePages *pages) {
  Cursor *page = &pages->page;
  uint32_t word = cursor_u32(page);
  uint32_t type = page->big_endian ? word >> DELTA_BITS : word & ((1u << TYPE_BITS) - 1);
  uint64_t delta = page->big_endian ? word & DELTA_MASK : word >> TYPE_BITS;
  if (type == TYPE_TIME_EXTEND || type == TYPE_TIME_STAMP) {
    delta += (uint64_t)cursor_u32(page) << DELTA_BITS;
    pages->ticks = delta + (type == TYPE_TIME_STAMP ? pages->ticks & ~STAMP_MASK : pages->ticks);
    return false;
  }
  pages->ticks += delta;
  uint64_t size = (uint64_t)type * 4;
  if (type == TYPE_PADDING && !delta)
    size = cursor_left(page);
  else if (type == TYPE_PADDING || type == TYPE_LONG)
    size = ((uint64_t)(cursor_u32(page) - 4) + 3) / 4 * 4; /* the length counts its own word */
  pages->payload = cursor_slice(page, size);
  return type != TYPE_PADDING && !page->failed;
}

SourceStep tracedat_pages_next(TracePages *pages, TraceFile *file, size_t *memory) {
  for (;;) {
    while (cursor_left(&pages->page))
      if (take_record(pages))
        return SOURCE_EVENT;
    bool more_pages = cursor_left(&pages->block);
    if (pages->page.failed && (more_pages || !pages->cut))
      return damaged(pages, file);
    if (more_pages && !open_page(pages, file->formats.long_size))
      return damaged(pages, file);
    SourceStep step = more_pages ? SOURCE_EVENT : load_block(pages, file, memory);
    if (step != SOURCE_EVENT)
      return step;
  }
}
