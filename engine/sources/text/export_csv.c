/* The cells of CSV rows, through libcsv. */
#include <csv.h>
#include <string.h>

#include "base/library.h"
#include "sources/text/export_parsers.h"
#include "sources/text/scan.h"

/* clang-format off */
#define FUNCTIONS(F) \
  F(csv_init) F(csv_free) F(csv_parse) F(csv_error) F(csv_set_delim) F(csv_set_space_func) \
  F(csv_set_blk_size)
/* clang-format on */

static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
static const Library LIBCSV = {"libcsv.so.3", "libcsv3", NAMES};

struct CsvParser {
  struct {
    FUNCTIONS(LIBRARY_POINTER)
  } call;
  struct csv_parser csv;
  Reader *reader;
  TakeText take;
  void *context;

  /* Of the current row. */
  size_t size;
  uint32_t cells;
  bool has_ended;
  bool is_wrong;
};

static bool is_delimiter(uint8_t byte) {
  return byte == ',' || byte == ';' || byte == '\t';
}

static bool starts_name(uint8_t byte) {
  return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '@' || byte == '_' || byte > 127;
}

static bool in_name(uint8_t byte) {
  return starts_name(byte) || is_digit(byte) || (byte && strchr(" .-/[]()", byte));
}

bool csv_read_header(CsvShape *shape, const char *text, size_t size) {
  Text rest = text_over(text, size);
  CsvShape found = {0};
  size_t names = 0;
  for (;;) {
    bool is_quoted = scan_word(&rest, "\"");
    /* A column may have no name. */
    if (starts_name(scan_peek(&rest)))
      names += scan_while(&rest, in_name) > 0;
    if (is_quoted && !scan_word(&rest, "\""))
      return false;
    found.columns++;
    if (text_left(&rest) == 0)
      break;
    uint8_t delimiter = scan_byte(&rest);
    if (!is_delimiter(delimiter) || (found.delimiter && found.delimiter != (char)delimiter))
      return false;
    found.delimiter = (char)delimiter;
  }
  if (names > 1)
    *shape = found;
  return names > 1;
}

bool csv_may_start(CsvShape *shape, const char *text, size_t size) {
  if (shape->columns > 0)
    return size > 0 && (shape->columns > 1 || *text == '"');
  const char *quote = memchr(text, '"', size);
  if (!quote || (quote > text && !is_delimiter((uint8_t)quote[-1])))
    return false;
  shape->delimiter = ',';
  const char *closing = memchr(quote + 1, '"', size - (size_t)(quote + 1 - text));
  if (quote > text)
    shape->delimiter = quote[-1];
  else if (closing && closing + 1 < text + size && is_delimiter((uint8_t)closing[1]))
    shape->delimiter = closing[1];
  return true;
}

/* A log's lines may begin and end with spaces. */
static int is_never_trimmed(unsigned char byte) {
  (void)byte;
  return false;
}

static void start_afresh(CsvParser *parser) {
  enum { GROWTH = 64 * 1024 };
  parser->call.csv_free(&parser->csv);
  parser->call.csv_init(&parser->csv, CSV_STRICT);
  parser->call.csv_set_space_func(&parser->csv, is_never_trimmed);
  parser->call.csv_set_blk_size(&parser->csv, GROWTH);
}

CsvParser *csv_parser_open(Reader *reader, TakeText take, void *context) {
  CsvParser *parser = malloc(sizeof *parser);
  if (!parser) {
    error_no_memory(reader_error(reader));
    return NULL;
  }
  *parser = (CsvParser){.reader = reader, .take = take, .context = context};
  if (!library_load(&LIBCSV, &parser->call, reader_name(reader), reader_error(reader))) {
    free(parser);
    return NULL;
  }
  start_afresh(parser);
  return parser;
}

void csv_parser_close(CsvParser *parser) {
  if (parser)
    parser->call.csv_free(&parser->csv);
  free(parser);
}

static void on_cell(void *text, size_t size, void *context) {
  CsvParser *parser = context;
  /* The fields of JSON are odd. */
  uint32_t field = 2 * ++parser->cells;
  parser->is_wrong |= size > 0 && !parser->take(parser->context, text, size, field);
}

static void on_row(int ending, void *context) {
  (void)ending;
  ((CsvParser *)context)->has_ended = true;
}

/* The records of Go, V8 and JDK 8 have a space after each comma, and no quotes. */
static bool is_prose(const CsvShape *shape, const char *text, size_t size) {
  if (shape->delimiter != ',' || memchr(text, '"', size))
    return false;
  for (size_t at = 0; at < size; at++)
    if (text[at] == ',' && (at + 1 == size || text[at + 1] != ' '))
      return false;
  return true;
}

Syntax csv_parser_add_line(CsvParser *parser, CsvShape *shape, const char *text, size_t size) {
  if (parser->size == 0 && is_prose(shape, text, size))
    return SYNTAX_WRONG;
  struct csv_parser *csv = &parser->csv;
  parser->call.csv_set_delim(csv, (unsigned char)shape->delimiter);
  parser->size += size + 1;
  bool is_sound = parser->size <= EXPORT_TEXT_LIMIT &&
                  parser->call.csv_parse(csv, text, size, on_cell, on_row, parser) == size &&
                  parser->call.csv_parse(csv, "\n", 1, on_cell, on_row, parser) == 1 &&
                  !parser->is_wrong;
  if (is_sound && !parser->has_ended)
    return SYNTAX_MIDWAY;
  if (!is_sound && parser->call.csv_error(csv) == CSV_ENOMEM)
    error_no_memory(reader_error(parser->reader));
  if (!is_sound)
    start_afresh(parser);
  else if (shape->columns == 0)
    shape->columns = parser->cells;
  /* A row of another length counts only if its quotes show it to be one. */
  is_sound &= parser->cells == shape->columns || memchr(text, '"', size) != NULL;
  parser->size = 0;
  parser->cells = 0;
  parser->has_ended = false;
  parser->is_wrong = false;
  return is_sound ? SYNTAX_WHOLE : SYNTAX_WRONG;
}
