/* The two parsers behind export.h. Each is given one line after another. */
#pragma once

#include "sources/text/lines.h"

/* Is given each string or cell. Returns false, with the reader's error set, to stop. */
typedef bool (*TakeText)(void *context, const char *text, size_t size, uint32_t field);

typedef enum Syntax {
  SYNTAX_WHOLE,  /* the text so far is complete */
  SYNTAX_MIDWAY, /* it goes on */
  SYNTAX_WRONG,  /* it is not of this kind; the next text is taken as a new start */
} Syntax;

/* One string or cell may take this many bytes of the file. */
enum { EXPORT_TEXT_LIMIT = 16 << 20 };

typedef struct JsonParser JsonParser;

bool json_may_start(const char *text, size_t size);
/* NULL with the reader's error set. */
JsonParser *json_parser_open(Reader *reader, TakeText take, void *context);
void json_parser_close(JsonParser *parser);
Syntax json_parser_add(JsonParser *parser, const char *text, size_t size);
void json_parser_reset(JsonParser *parser);

typedef struct CsvParser CsvParser;

/* How a file's rows look. A zeroed one knows nothing yet. */
typedef struct CsvShape {
  char delimiter;
  size_t columns; /* 0 until a header or a row with quotes has shown it */
} CsvShape;

/* Learns the shape from a line that names columns. False if it is no such line. */
bool csv_read_header(CsvShape *shape, const char *text, size_t size);
/* Whether the line could begin a row. It may learn the delimiter from a quoted cell. */
bool csv_may_start(CsvShape *shape, const char *text, size_t size);
CsvParser *csv_parser_open(Reader *reader, TakeText take, void *context);
void csv_parser_close(CsvParser *parser);
Syntax csv_parser_add_line(CsvParser *parser, CsvShape *shape, const char *text, size_t size);
