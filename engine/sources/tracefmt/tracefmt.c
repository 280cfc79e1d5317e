/* Finds the format texts. They are parsed only when declared, as a file may hold thousands. */
#include "sources/tracefmt/tracefmt.h"

#include <stdio.h>

enum { NAME_LIMIT = 256 };

const char *tracefmt_read_start(TraceFormats *formats, Cursor *cursor) {
  const uint8_t *magic = cursor_take(cursor, sizeof TRACEFMT_MAGIC - 1);
  if (magic && memcmp(magic, TRACEFMT_MAGIC, sizeof TRACEFMT_MAGIC - 1) != 0)
    cursor_fail(cursor);
  const char *version = cursor_string(cursor);
  formats->big_endian = cursor->big_endian = cursor_u8(cursor) != 0;
  formats->long_size = cursor_u8(cursor) == 4 ? 4 : 8;
  formats->page_size = cursor_u32(cursor);
  return version;
}

/* A text after its 64-bit size, or NULL with the error set. */
static const char *take_text(TraceFormats *formats, Cursor *cursor) {
  uint64_t size = cursor_u64(cursor);
  const uint8_t *bytes = cursor_take(cursor, size);
  if (bytes && size > TRACEFMT_TEXT_LIMIT) {
    source_fail(formats->source, reader_offset(formats->source->reader),
                "the format of a tracepoint is over the limit of 1 MiB; the file is damaged");
    return NULL;
  }
  const char *text = bytes ? arena_copy(&formats->arena, bytes, (size_t)size) : "";
  if (!text)
    source_no_memory(formats->source);
  return text;
}

static const char *take_labelled_text(TraceFormats *formats, Cursor *cursor, const char *label) {
  if (strcmp(cursor_string(cursor), label) != 0)
    cursor_fail(cursor);
  return take_text(formats, cursor);
}

bool tracefmt_read_headers(TraceFormats *formats, Cursor *cursor) {
  const char *page = take_labelled_text(formats, cursor, "header_page");
  if (!page)
    return false;
  /* The start of the file gives the recorder's long, which may be narrower than the kernel's. */
  const char *commit = strstr(page, " commit;");
  const char *size = commit ? strstr(commit, "size:") : NULL;
  if (size)
    formats->long_size = size[sizeof "size:" - 1] == '4' ? 4 : 8;
  return take_labelled_text(formats, cursor, "header_event") != NULL;
}

/* A text begins "name: NAME\nID: NUMBER\n". */
static bool add_format(TraceFormats *formats, const char *system, const char *text) {
  char event[NAME_LIMIT], digits[6], name[2 * NAME_LIMIT];
  if (sscanf(text, "name: %255[!-~] ID: %5[0-9]", event, digits) != 2) {
    source_warn(formats->source, "the format of a tracepoint is damaged and was left out");
    return true;
  }
  int length = snprintf(name, sizeof name, "%.255s:%s", system, event);
  TraceFormat *format = arena_alloc(&formats->arena, 1, sizeof *format);
  if (!format)
    return source_no_memory(formats->source);
  format->id = (uint32_t)strtoul(digits, NULL, 10);
  format->name = arena_copy(&formats->arena, name, (size_t)length);
  format->text = text;
  const char *print = strstr(text, "\nprint fmt:");
  format->print = print ? print + strlen("\nprint fmt:") : NULL;
  return (format->name && map_put_pointer(&formats->by_id, format->id, format)) ||
         source_no_memory(formats->source);
}

static bool read_system(TraceFormats *formats, Cursor *cursor, const char *system) {
  for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--) {
    const char *text = take_text(formats, cursor);
    if (!text || (!cursor->failed && !add_format(formats, system, text)))
      return false;
  }
  return true;
}

bool tracefmt_read_ftrace(TraceFormats *formats, Cursor *cursor) {
  return read_system(formats, cursor, "ftrace");
}

bool tracefmt_read_systems(TraceFormats *formats, Cursor *cursor) {
  for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--)
    if (!read_system(formats, cursor, cursor_string(cursor)))
      return false;
  return true;
}

void tracefmt_free(TraceFormats *formats) {
  for (size_t i = 0; i < formats->symbol_caches.count; i++)
    map_free(formats->symbol_caches.items[i]);
  array_free(&formats->symbol_caches);
  map_free(&formats->by_id);
  arena_free(&formats->arena);
}
