/* Turns a format text into a schema, and reads the fields that have no fixed place or size. */
#include <event-parse.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "core/recording.h"
#include "sources/tracefmt/guard.h"
#include "sources/tracefmt/print.h"
#include "sources/tracefmt/tracefmt.h"

enum { SYMBOL_CACHE_LIMIT = 4096, STACK_SIZE_OFFSET = 8 };

typedef enum Extent {
  EXTENT_FIXED,
  EXTENT_REST,     /* up to the end of the record */
  EXTENT_COUNTED,  /* a kernel stack, whose number of frames is at STACK_SIZE_OFFSET */
  EXTENT_LOCATED,  /* __data_loc: the field holds length << 16 | offset */
  EXTENT_RELATIVE, /* __rel_loc: the same, counted from the field's end */
} Extent;

typedef struct FieldDetail {
  Extent extent;
  uint32_t item_size;
  bool is_signed;
  const char *print_format; /* or NULL */
  Map *symbols;             /* value to name, of an integer that the print format mentions */
} FieldDetail;

/* libtraceevent keeps its parser's position in a global. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t parser_setup = PTHREAD_ONCE_INIT;

static void lock_parser(void) {
  pthread_mutex_lock(&parser_lock);
}

static void unlock_parser(void) {
  pthread_mutex_unlock(&parser_lock);
}

/* A child that is forked while another thread parses would find the lock taken for ever. */
static void hold_lock_across_forks(void) {
  pthread_atfork(lock_parser, unlock_parser, unlock_parser);
}

static bool is_integer_size(unsigned size) {
  return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool is_address(const struct tep_format_field *parsed) {
  static const char *const names[] = {"ip", "parent_ip", "__probe_ip", "call_site", "caller"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strcmp(parsed->name, names[i]) == 0)
      return true;
  return parsed->flags & TEP_FIELD_IS_POINTER;
}

/* Without a length in figures, libtraceevent knows the items of only u8 to s64 and char. */
static uint32_t item_size_of(const struct tep_format_field *parsed, uint32_t long_size) {
  const struct {
    const char *ending;
    uint32_t size;
  } types[] = {{"long long[]", 8}, {"long[]", long_size}, {"*[]", long_size}, {" int[]", 4},
               {"short[]", 2},     {"16[]", 2},           {"32[]", 4},        {"64[]", 8}};
  if (is_integer_size(parsed->elementsize))
    return parsed->elementsize;
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (strstr(parsed->type, types[i].ending))
      return types[i].size;
  return strstr(parsed->type, "cpumask_t") ? long_size : 1;
}

static void lay_out(const struct tep_format_field *parsed, uint32_t long_size, Field *field,
                    FieldDetail *detail) {
  field->offset = (uint32_t)parsed->offset;
  field->size = (uint32_t)parsed->size;
  detail->is_signed = parsed->flags & TEP_FIELD_IS_SIGNED;
  if (!(parsed->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
      is_integer_size(field->size)) {
    field->kind = VALUE_INTEGER;
    field->layout = detail->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
    field->unit = is_address(parsed) ? UNIT_ADDRESS : UNIT_NONE;
    return;
  }
  if (parsed->flags & TEP_FIELD_IS_DYNAMIC)
    detail->extent = parsed->flags & TEP_FIELD_IS_RELATIVE ? EXTENT_RELATIVE : EXTENT_LOCATED;
  else
    detail->extent = field->size ? EXTENT_FIXED : EXTENT_REST;
  detail->item_size = item_size_of(parsed, long_size);
  /* Old kernels declare a marker's text as `char buf` of size 0. */
  bool text = strstr(parsed->type, "char") && !strstr(parsed->type, "unsigned") &&
              !(parsed->flags & TEP_FIELD_IS_POINTER);
  field->kind = text ? VALUE_TEXT : VALUE_LIST;
  field->layout = text && detail->extent == EXTENT_FIXED ? FIELD_CHARS : FIELD_DECODED;
}

static bool describe_field(TraceFormats *formats, const TraceFormat *format,
                           const struct tep_format_field *parsed, Field *field) {
  FieldDetail *detail = arena_alloc(&formats->arena, 1, sizeof *detail);
  if (!detail)
    return false;
  *field = (Field){.name = parsed->name, .detail = detail};
  lay_out(parsed, formats->long_size, field, detail);
  /* Its format says 8 frames, however many a record holds. */
  if (field->kind == VALUE_LIST && strcmp(format->name, "ftrace:kernel_stack") == 0)
    detail->extent = EXTENT_COUNTED;
  if (field->kind != VALUE_INTEGER || !format->print || !strstr(format->print, field->name))
    return true;
  detail->print_format = format->print;
  detail->symbols = arena_alloc(&formats->arena, 1, sizeof *detail->symbols);
  return detail->symbols && array_push(&formats->symbol_caches, detail->symbols);
}

static Schema *declare_parsed(TraceFormats *formats, const TraceFormat *format,
                              const struct tep_event *parsed, Schema *description) {
  Field *fields =
      arena_alloc(&formats->arena, (size_t)parsed->format.nr_fields + 1, sizeof *fields);
  bool described = fields != NULL;
  for (const struct tep_format_field *at = parsed->format.fields; at && described; at = at->next)
    if (strcmp(at->name, "common_type") != 0 && strcmp(at->name, "common_preempt_count") != 0)
      described = describe_field(formats, format, at, &fields[description->field_count++]);
  if (!described) {
    source_no_memory(formats->source);
    return NULL;
  }
  description->fields = fields;
  return source_declare(formats->source, description);
}

static const struct tep_event *parse(struct tep_handle *parser, const Bytes *safe) {
  struct tep_event *parsed = NULL;
  pthread_once(&parser_setup, hold_lock_across_forks);
  lock_parser();
  enum tep_errno status =
      tep_parse_format(parser, &parsed, (const char *)safe->items, safe->count, "");
  unlock_parser();
  return status == TEP_ERRNO__SUCCESS ? parsed : NULL;
}

static Schema *declare_format(TraceFormats *formats, const TraceFormat *format,
                              Schema *description) {
  Bytes safe = {0};
  size_t dropped = 0;
  const struct tep_event *parsed = NULL;
  struct tep_handle *parser = tep_alloc();
  if (parser && tracefmt_guard(format->text, &safe, &dropped)) {
    tep_set_long_size(parser, (int)formats->long_size);
    parsed = parse(parser, &safe);
  }
  if (dropped)
    source_warn(formats->source,
                "%zu fields of %s were left out: their format is damaged, or past the limit of %d",
                dropped, format->name, TRACEFMT_FIELD_LIMIT);
  /* What passed the guard parses, unless memory runs out. */
  Schema *schema = parsed ? declare_parsed(formats, format, parsed, description) : NULL;
  if (!parsed)
    source_no_memory(formats->source);
  tep_free(parser);
  array_free(&safe);
  return schema;
}

Schema *tracefmt_declare(TraceFormats *formats, uint64_t id, const SchemaOps *ops) {
  Source *source = formats->source;
  const TraceFormat *format = tracefmt_find(formats, id);
  char unnamed[sizeof "tracepoint:" + 20];
  snprintf(unnamed, sizeof unnamed, "tracepoint:%" PRIu64, id);
  Schema description = {
      .name = format ? format->name : unnamed, .ops = ops, .big_endian = formats->big_endian};
  if (!format) {
    source_warn(source, "the formats of its tracepoints are lost, so those events are only "
                        "counted, by id, as tracepoint:ID");
    return source_declare(source, &description);
  }
  if (strncmp(format->name, "sdt_", 4) == 0 || strncmp(format->name, "probe_", 6) == 0)
    source->rank = RANK_PROBES;
  return declare_format(formats, format, &description);
}

static Cursor field_bytes(const Event *event, const Field *field) {
  const FieldDetail *detail = field->detail;
  Cursor payload = cursor_over(event->payload, event->size, event->schema->big_endian);
  Cursor at = payload;
  cursor_skip(&at, field->offset);
  if (detail->extent == EXTENT_FIXED || detail->extent == EXTENT_REST)
    return cursor_slice(&at, detail->extent == EXTENT_FIXED ? field->size : cursor_left(&at));
  if (detail->extent == EXTENT_COUNTED) {
    cursor_skip(&payload, STACK_SIZE_OFFSET);
    return cursor_slice(&at, (uint64_t)cursor_u32(&payload) * detail->item_size);
  }
  uint32_t location = cursor_u32(&at);
  if (detail->extent == EXTENT_LOCATED && !at.failed)
    at = payload;
  cursor_skip(&at, location & 0xffff);
  return cursor_slice(&at, location >> 16);
}

static Value read_list(Source *source, Cursor bytes, const FieldDetail *detail) {
  size_t count = cursor_left(&bytes) / detail->item_size;
  Value *items = arena_alloc(&source->recording->scratch, count + 1, sizeof *items);
  if (!items) {
    source_no_memory(source);
    return value_nil();
  }
  for (size_t i = 0; i < count; i++)
    items[i] =
        value_integer(detail->is_signed ? cursor_signed(&bytes, detail->item_size)
                                        : (int64_t)cursor_unsigned(&bytes, detail->item_size));
  return (Value){.kind = VALUE_LIST, .size = (uint32_t)count, .items = items};
}

Value tracefmt_read(const Event *event, const Field *field) {
  const FieldDetail *detail = field->detail;
  Cursor bytes = field_bytes(event, field);
  if (bytes.failed)
    return value_nil();
  if (field->kind == VALUE_LIST)
    return read_list(event->schema->source, bytes, detail);
  const char *text = (const char *)bytes.at;
  size_t size = strnlen(text, cursor_left(&bytes));
  /* The kernel ends each trace_marker line with a newline. */
  if (detail->extent == EXTENT_REST && size && text[size - 1] == '\n')
    size--;
  return value_text(text, size);
}

Value tracefmt_symbol(const Event *event, const Field *field) {
  const FieldDetail *detail = field->detail;
  Source *source = event->schema->source;
  if (!detail || !detail->symbols)
    return value_nil();
  Value value = event_read(source->recording, event, field);
  if (value.kind != VALUE_INTEGER)
    return value_nil();
  const char *name = map_get_pointer(detail->symbols, (uint64_t)value.integer);
  if (!name) {
    char text[TRACEFMT_SYMBOL_LIMIT];
    size_t size = tracefmt_print(detail->print_format, field->name, value.integer, text);
    bool cached = detail->symbols->count < SYMBOL_CACHE_LIMIT;
    name = arena_copy(cached ? &source->recording->arena : &source->recording->scratch, text, size);
    if (!name || (cached && !map_put_pointer(detail->symbols, (uint64_t)value.integer, name))) {
      source_no_memory(source);
      return value_nil();
    }
  }
  return *name ? value_string(name) : value_nil();
}
