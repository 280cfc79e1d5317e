/* The strings of JSON documents of any size, through yajl. */
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/library.h"
#include "base/map.h"
#include "sources/text/export_parsers.h"
#include "sources/text/scan.h"

#define FUNCTIONS(F) F(yajl_alloc) F(yajl_config) F(yajl_parse) F(yajl_free)

static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
static const Library YAJL = {"libyajl.so.2", "libyajl2", NAMES};

struct JsonParser {
  struct {
    FUNCTIONS(LIBRARY_POINTER)
  } call;
  yajl_handle handle; /* NULL before a new start */
  Reader *reader;
  TakeText take;
  void *context;
  uint32_t field; /* of the latest key, which also serves the items of a list under it */
  size_t depth;
  size_t unanswered; /* bytes that yajl has had since it last found anything */
};

static bool is_blank(uint8_t byte) {
  return byte == ' ' || byte == '\t';
}

/* The decorators of a JVM's log also open with a bracket. */
bool json_may_start(const char *text, size_t size) {
  Text rest = text_over(text, size);
  scan_while(&rest, is_blank);
  bool is_list = scan_word(&rest, "[");
  if (!is_list && !scan_word(&rest, "{"))
    return false;
  scan_while(&rest, is_blank);
  uint8_t next = scan_peek(&rest);
  return next == 0 || next == '"' || (is_list && (next == '{' || next == '['));
}

static int on_key(void *context, const unsigned char *key, size_t size) {
  JsonParser *parser = context;
  parser->field = (uint32_t)hash_bytes(key, size) | 1;
  parser->unanswered = 0;
  return true;
}

static int on_string(void *context, const unsigned char *text, size_t size) {
  JsonParser *parser = context;
  parser->unanswered = 0;
  /* Loki gives each line in a pair with its time. */
  Text digits = text_over(text, size);
  return scan_while(&digits, is_digit) == size ||
         parser->take(parser->context, (const char *)text, size, parser->field);
}

/* With this, yajl does not convert numbers, and so refuses none for its size. */
static int on_number(void *context, const char *text, size_t size) {
  (void)text;
  (void)size;
  ((JsonParser *)context)->unanswered = 0;
  return true;
}

static int on_open(void *context) {
  ((JsonParser *)context)->depth++;
  return true;
}

static int on_close(void *context) {
  ((JsonParser *)context)->depth--;
  return true;
}

static const yajl_callbacks CALLBACKS = {
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_map_key = on_key,
    .yajl_start_map = on_open,
    .yajl_end_map = on_close,
    .yajl_start_array = on_open,
    .yajl_end_array = on_close,
};

JsonParser *json_parser_open(Reader *reader, TakeText take, void *context) {
  JsonParser *parser = malloc(sizeof *parser);
  if (!parser) {
    error_no_memory(reader_error(reader));
    return NULL;
  }
  *parser = (JsonParser){.reader = reader, .take = take, .context = context, .field = 1};
  if (library_load(&YAJL, &parser->call, reader_name(reader), reader_error(reader)))
    return parser;
  free(parser);
  return NULL;
}

void json_parser_reset(JsonParser *parser) {
  if (parser->handle)
    parser->call.yajl_free(parser->handle);
  parser->handle = NULL;
  parser->depth = 0;
  parser->unanswered = 0;
}

void json_parser_close(JsonParser *parser) {
  if (parser)
    json_parser_reset(parser);
  free(parser);
}

Syntax json_parser_add(JsonParser *parser, const char *text, size_t size) {
  if (!parser->handle) {
    parser->handle = parser->call.yajl_alloc(&CALLBACKS, NULL, parser);
    parser->call.yajl_config(parser->handle, yajl_allow_multiple_values, 1);
    parser->call.yajl_config(parser->handle, yajl_dont_validate_strings, 1);
  }
  parser->unanswered += size;
  bool is_sound =
      parser->call.yajl_parse(parser->handle, (const unsigned char *)text, size) == yajl_status_ok;
  if (is_sound && parser->unanswered > EXPORT_TEXT_LIMIT)
    is_sound = reader_fail(parser->reader,
                           "a JSON string is longer than the limit of %d MiB; take it out with jq",
                           EXPORT_TEXT_LIMIT >> 20);
  if (is_sound)
    return parser->depth > 0 ? SYNTAX_MIDWAY : SYNTAX_WHOLE;
  json_parser_reset(parser);
  return SYNTAX_WRONG;
}
