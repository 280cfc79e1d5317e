#include "sources/text/export.h"

#include <string.h>

#include "base/map.h"
#include "sources/text/export_parsers.h"
#include "sources/text/wrappers.h"

/* A store often wraps a collector's JSON in its own. A header may follow a title. */
enum { NESTING_LIMIT = 3, HEADER_LINES = 8 };

typedef enum Document { NO_DOCUMENT, IN_JSON, IN_CSV } Document;

struct Export {
  LineReader *lines;
  Reader *reader;
  JsonParser *json[1 + NESTING_LIMIT]; /* for the file, and for the strings at each depth */
  CsvParser *csv;
  CsvShape shape;

  Document document; /* that the next line continues */
  bool is_midway;    /* an overlong line may go on after its document has ended */
  bool in_overlong;
  uint64_t damaged_line;

  Line outer; /* the line being unwrapped */
  size_t nesting;
  uint32_t outer_field;
  ARRAY(Line) queue;
  size_t taken;
  Arena texts;
};

Export *export_open(LineReader *lines, Reader *reader) {
  Export *export = malloc(sizeof *export);
  if (export)
    *export = (Export){.lines = lines, .reader = reader};
  else
    error_no_memory(reader_error(reader));
  return export;
}

void export_close(Export *export) {
  if (!export)
    return;
  for (size_t depth = 0; depth < COUNT_OF(export->json); depth++)
    json_parser_close(export->json[depth]);
  csv_parser_close(export->csv);
  array_free(&export->queue);
  arena_free(&export->texts);
  free(export);
}

static bool take_text(void *context, const char *text, size_t size, uint32_t field);

static JsonParser *json_parser(Export *export) {
  JsonParser **parser = &export->json[export->nesting];
  if (!*parser)
    *parser = json_parser_open(export->reader, take_text, export);
  return *parser;
}

/* False if the line is not a JSON document of its own. */
static bool take_nested(Export *export, const Line *line) {
  if (export->nesting == NESTING_LIMIT || !json_may_start(line->text, line->size))
    return false;
  size_t before = export->queue.count;
  uint32_t outer_field = export->outer_field;
  export->outer_field = line->field;
  export->nesting++;
  JsonParser *parser = json_parser(export);
  Syntax syntax = parser ? json_parser_add(parser, line->text, line->size) : SYNTAX_WRONG;
  if (syntax == SYNTAX_MIDWAY)
    json_parser_reset(parser);
  if (syntax != SYNTAX_WHOLE)
    export->queue.count = before;
  export->nesting--;
  export->outer_field = outer_field;
  return syntax == SYNTAX_WHOLE;
}

static bool take_text(void *context, const char *text, size_t size, uint32_t field) {
  Export *export = context;
  Error *error = reader_error(export->reader);
  char *copy = arena_copy(&export->texts, text, size);
  if (!copy)
    return error_no_memory(error);
  if (wrapper_has_formatting(copy, size))
    size = wrapper_remove_formatting(copy, size);
  if (export->nesting > 0)
    field = (uint32_t)hash_mix((uint64_t) export->outer_field << 32 | field) | 1;
  for (size_t at = 0; at < size;) {
    const char *ending = memchr(copy + at, '\n', size - at);
    size_t length = ending ? (size_t)(ending - copy) - at : size - at;
    Line line = {.text = copy + at,
                 .size = length < LINE_LIMIT ? length : LINE_LIMIT,
                 .number = export->outer.number,
                 .field = field,
                 .continues = at > 0,
                 .overlong = length > LINE_LIMIT};
    at += length + 1;
    line_remove_prefixes(&line);
    if (!line.sender)
      line.sender = export->outer.sender;
    if (line.size > 0 && !take_nested(export, &line) && !array_push(&export->queue, line))
      return error_no_memory(error);
  }
  return !error_failed(error);
}

static Syntax add_json(Export *export) {
  const Line *line = &export->outer;
  JsonParser *parser = json_parser(export);
  bool goes_on;
  Text overflow = lines_overflow(export->lines, &goes_on);
  if (!parser || json_parser_add(parser, line->text, line->size) == SYNTAX_WRONG)
    return SYNTAX_WRONG;
  Syntax syntax = json_parser_add(parser, (const char *)overflow.at, text_left(&overflow));
  if (syntax == SYNTAX_WRONG || line->unfinished || goes_on)
    return syntax;
  return json_parser_add(parser, "\n", 1);
}

static Syntax add_csv(Export *export) {
  if (!export->csv)
    export->csv = csv_parser_open(export->reader, take_text, export);
  if (!export->csv)
    return SYNTAX_WRONG;
  return csv_parser_add_line(export->csv, &export->shape, export->outer.text, export->outer.size);
}

static Document document_started(Export *export) {
  const Line *line = &export->outer;
  if (json_may_start(line->text, line->size))
    return IN_JSON;
  if (line->overlong || (line->number <= HEADER_LINES && export->shape.columns == 0 &&
                         csv_read_header(&export->shape, line->text, line->size)))
    return NO_DOCUMENT;
  return csv_may_start(&export->shape, line->text, line->size) ? IN_CSV : NO_DOCUMENT;
}

/* Queues the lines inside the outer one. False if that is no line of an export. */
static bool unwrap(Export *export) {
  bool was_midway = export->document != NO_DOCUMENT;
  Document document = was_midway ? export->document : document_started(export);
  if (document == NO_DOCUMENT)
    return false;
  Syntax syntax = document == IN_JSON ? add_json(export) : add_csv(export);
  bool goes_on;
  lines_overflow(export->lines, &goes_on);
  export->is_midway = syntax == SYNTAX_MIDWAY;
  export->document =
      export->is_midway || (goes_on && syntax == SYNTAX_WHOLE) ? document : NO_DOCUMENT;
  if (syntax != SYNTAX_WRONG)
    return true;
  /* A line that is given as it is loses nothing, but those that were taken for its start do. */
  bool is_piece = export->in_overlong || export->outer.overlong;
  if ((was_midway || is_piece) && !export->damaged_line)
    export->damaged_line = export->outer.number;
  if (is_piece)
    return true;
  export->queue.count = 0;
  return was_midway && unwrap(export);
}

bool export_has_more(const Export *export) {
  return export->taken < export->queue.count;
}

LineStep export_next(Export *export, bool growing, Line *line) {
  if (!export_has_more(export)) {
    export->taken = 0;
    export->queue.count = 0;
    arena_reset(&export->texts);
    lines_overflow(export->lines, &export->in_overlong);
    LineStep step = lines_next(export->lines, growing, &export->outer);
    if (step != LINE_READ)
      return step;
    export->outer.is_wrapping = unwrap(export);
    if (!array_push(&export->queue, export->outer))
      error_no_memory(reader_error(export->reader));
    if (error_failed(reader_error(export->reader)))
      return LINE_FAILED;
  }
  *line = export->queue.items[export->taken++];
  return LINE_READ;
}

uint64_t export_damaged_line(const Export *export) {
  return export->damaged_line;
}

bool export_is_midway(const Export *export) {
  return export->is_midway;
}
