#include "sources/text/lines.h"

#include <string.h>

#include "base/utf8.h"
#include "io/unpacker.h"
#include "sources/text/wrappers.h"

typedef enum Encoding { ENCODING_UNKNOWN, UTF8, UTF16_LITTLE, UTF16_BIG } Encoding;

enum { ESCAPE = 033, UTF16_BLOCK = 64 * 1024 };

struct LineReader {
  Reader *reader;
  Encoding encoding;
  char ending;

  /* The window: UTF-8 in the reader's buffer, or in `converted`. */
  const char *window;
  size_t size;
  size_t taken;
  size_t last_line; /* where the last whole one begins */
  bool has_formatting;
  Bytes converted;

  uint64_t number;
  bool in_overlong;
  Text overflow;
  Bytes cleaned;
  Bytes pieces[2]; /* of a line that a container runtime split, on stdout and on stderr */
  Bytes joined;
};

static Encoding encoding_of(const uint8_t *head, size_t size) {
  if (size < 4)
    return UTF8;
  if ((head[0] == 0xff && head[1] == 0xfe) || (head[0] && !head[1] && head[2] && !head[3]))
    return UTF16_LITTLE;
  if ((head[0] == 0xfe && head[1] == 0xff) || (!head[0] && head[1] && !head[2] && head[3]))
    return UTF16_BIG;
  return UTF8;
}

bool lines_look_like_text(const uint8_t *head, size_t size) {
  enum { SAMPLE = 1024 };
  if (packing_of(head, size) == PACKING_ARCHIVE)
    return false;
  if (encoding_of(head, size) != UTF8)
    return true;
  /* logrotate's copytruncate leaves a hole of NULs at the start of a log. */
  size_t start = 0, odd = 0;
  while (start < size && !head[start])
    start++;
  size_t end = size - start > SAMPLE ? start + SAMPLE : size;
  for (size_t at = start; at < end; at++)
    odd += head[at] < '\t' || (head[at] > '\r' && head[at] < ' ' && head[at] != ESCAPE);
  return odd * 20 <= end - start;
}

LineReader *lines_open(Reader *reader, uint64_t number) {
  LineReader *lines = calloc(1, sizeof *lines);
  if (lines)
    *lines = (LineReader){.reader = reader, .window = "", .ending = '\n', .number = number};
  else
    error_no_memory(reader_error(reader));
  return lines;
}

void lines_close(LineReader *lines) {
  if (!lines)
    return;
  array_free(&lines->converted);
  array_free(&lines->cleaned);
  array_free(&lines->pieces[0]);
  array_free(&lines->pieces[1]);
  array_free(&lines->joined);
  free(lines);
}

static bool convert_more(LineReader *lines, size_t left) {
  Bytes *text = &lines->converted;
  if (left)
    memmove(text->items, text->items + lines->taken, left);
  text->count = left;

  const uint8_t *data;
  size_t size = reader_peek(lines->reader, 4, &data);
  size_t units = (size < UTF16_BLOCK ? size : UTF16_BLOCK) / 2;
  bool big_endian = lines->encoding == UTF16_BIG;
  if (units > 1 && (data[2 * units - 1 - big_endian] & 0xfc) == 0xd8)
    units--; /* the first half of a pair */
  if (!array_reserve(text, 3 * units + 1))
    return error_no_memory(reader_error(lines->reader));
  size_t added;
  if (!utf8_from_utf16(data, units, big_endian, (char *)text->items + left, &added))
    return reader_fail(lines->reader, "%s", UTF16_UNAVAILABLE);
  text->count += added;
  reader_consume(lines->reader, 2 * units);
  lines->window = (const char *)text->items;
  lines->size = text->count;
  return true;
}

/* Of the line that `offset` is in, but not before `from`. */
static size_t start_of_line(const LineReader *lines, size_t from, size_t offset) {
  const char *ending = memrchr(lines->window + from, lines->ending, offset - from);
  return ending ? (size_t)(ending + 1 - lines->window) : from;
}

/* Moves the window on, keeping what is left of it. False if nothing more came. */
static bool refill(LineReader *lines) {
  size_t left = lines->size - lines->taken;
  const uint8_t *data;
  if (lines->encoding == ENCODING_UNKNOWN) {
    size_t size = reader_peek(lines->reader, 4, &data);
    if (size == 0)
      return false;
    lines->encoding = encoding_of(data, size);
  }
  if (lines->encoding == UTF8) {
    reader_consume(lines->reader, lines->taken);
    lines->size = reader_peek(lines->reader, left + 1, &data);
    lines->window = lines->size ? (const char *)data : "";
  } else if (!convert_more(lines, left)) {
    return false;
  }
  lines->taken = 0;
  lines->has_formatting = wrapper_has_formatting(lines->window, lines->size);
  if (lines->number == 0 && lines->size > 0)
    lines->ending =
        !memchr(lines->window, '\n', lines->size) && memchr(lines->window, '\r', lines->size - 1)
            ? '\r'
            : '\n';
  size_t rest = start_of_line(lines, 0, lines->size);
  lines->last_line = rest ? start_of_line(lines, 0, rest - 1) : 0;
  return lines->size > left;
}

static void take(LineReader *lines, size_t size, size_t ending, Line *line) {
  *line = (Line){.text = lines->window + lines->taken, .size = size, .overlong = size > LINE_LIMIT};
  lines->taken += size + ending;
  /* A hole of NULs is no part of the line that follows it. */
  for (; line->size > 0 && !*line->text; line->size--)
    line->text++;
  const char *end = line->text + line->size;
  if (lines->in_overlong)
    line->size = 0;
  else if (line->size > 0 || ending)
    lines->number++;
  lines->in_overlong = !ending && line->overlong && (lines->in_overlong || line->size > 0);
  line->overlong = line->size > LINE_LIMIT;
  if (line->overlong)
    line->size = LINE_LIMIT;
  line->number = lines->number;
  lines->overflow = text_over(line->text + line->size, (size_t)(end - line->text) - line->size);
}

Text lines_overflow(const LineReader *lines, bool *goes_on) {
  *goes_on = lines->in_overlong;
  return lines->overflow;
}

uint64_t lines_count(const LineReader *lines) {
  return lines->number;
}

size_t lines_unread(const LineReader *lines) {
  return lines->encoding == UTF8 ? lines->size - lines->taken : 0;
}

/* The rest of an overlong line comes as empty ones, so that a caller is never held up for long. */
static LineStep split(LineReader *lines, bool growing, Line *line) {
  for (;;) {
    const char *start = lines->window + lines->taken;
    size_t left = lines->size - lines->taken;
    const char *end = memchr(start, lines->ending, left);
    if (end || left > LINE_LIMIT) {
      take(lines, end ? (size_t)(end - start) : left, end != NULL, line);
      return LINE_READ;
    }
    if (!refill(lines))
      break;
  }
  if (error_failed(reader_error(lines->reader)))
    return LINE_FAILED;
  if (growing || lines->size == lines->taken)
    return LINE_END;
  take(lines, lines->size - lines->taken, 0, line);
  line->unfinished = true;
  return LINE_READ;
}

static void trim(Line *line) {
  static const char bom[] = "\xef\xbb\xbf";
  while (line->size > 0 && (line->text[line->size - 1] == '\r' || !line->text[line->size - 1]))
    line->size--;
  if (line->size >= strlen(bom) && memcmp(line->text, bom, strlen(bom)) == 0) {
    line->text += strlen(bom);
    line->size -= strlen(bom);
  }
}

static void remove_prefixes(Line *line, Wrapper *wrapper) {
  *wrapper = wrapper_find_prefixes(line->text, line->size);
  line->text += wrapper->size;
  line->size -= wrapper->size;
  line->prefix = wrapper->size;
  line->sender = wrapper->sender;
}

void line_remove_prefixes(Line *line) {
  Wrapper wrapper;
  trim(line);
  remove_prefixes(line, &wrapper);
}

Line line_block_take(LineBlock *block) {
  while (!*block->text.at)
    text_skip(&block->text, 1);
  const uint8_t *end = memchr(block->text.at, '\n', text_left(&block->text));
  Line line = {.text = (const char *)block->text.at,
               .size = (size_t)(end - block->text.at),
               .number = block->first++};
  text_skip(&block->text, line.size + 1);
  block->count--;
  line_remove_prefixes(&line);
  return line;
}

static bool unwrap(LineReader *lines, Line *line, Wrapper *wrapper) {
  trim(line);
  bool is_json = line->size > 0 && line->text[0] == '{' && !line->overlong;
  if (is_json || (lines->has_formatting && wrapper_has_formatting(line->text, line->size))) {
    if (!array_reserve(&lines->cleaned, line->size))
      return error_no_memory(reader_error(lines->reader));
    char *copy = (char *)lines->cleaned.items;
    size_t size = line->size;
    bool is_docker = is_json && wrapper_open_docker(line->text, line->size, copy, &size, wrapper);
    if (!is_docker)
      memcpy(copy, line->text, size);
    line->text = copy;
    line->size = wrapper_remove_formatting(copy, size);
    trim(line);
    if (is_docker)
      return true;
  }
  remove_prefixes(line, wrapper);
  return true;
}

static bool add_piece(LineReader *lines, Bytes *pieces, const Line *line) {
  size_t room = LINE_LIMIT - pieces->count;
  return bytes_append(pieces, line->text, line->size < room ? line->size : room) ||
         error_no_memory(reader_error(lines->reader));
}

static void take_pieces(LineReader *lines, Bytes *pieces, Line *line) {
  Bytes spare = lines->joined;
  lines->joined = *pieces;
  *pieces = spare;
  pieces->count = 0;
  line->text = (const char *)lines->joined.items;
  line->size = lines->joined.count;
  line->prefix = 0;
  line->overlong = line->size == LINE_LIMIT;
}

LineStep lines_next(LineReader *lines, bool growing, Line *line) {
  LineStep step;
  while ((step = split(lines, growing, line)) == LINE_READ) {
    Wrapper wrapper = {0};
    if (!unwrap(lines, line, &wrapper))
      return LINE_FAILED;
    Bytes *pieces = &lines->pieces[wrapper.on_stderr];
    if (!wrapper.partial && pieces->count == 0)
      return LINE_READ;
    if (!add_piece(lines, pieces, line))
      return LINE_FAILED;
    if (!wrapper.partial) {
      take_pieces(lines, pieces, line);
      return LINE_READ;
    }
  }
  Bytes *rest = &lines->pieces[lines->pieces[0].count == 0];
  if (step == LINE_FAILED || growing || rest->count == 0)
    return step;
  *line = (Line){.number = lines->number, .unfinished = true};
  take_pieces(lines, rest, line);
  return LINE_READ;
}

static size_t count_bytes(const char *text, size_t size, char byte) {
  typedef uint8_t Vector __attribute__((vector_size(16)));
  enum { ROUNDS = 15 }; /* so that the sum of a vector's counts fits in a byte */
  size_t count = 0, at = 0;
  while (size - at >= sizeof(Vector)) {
    Vector counts = {0}, bytes;
    size_t rounds = (size - at) / sizeof bytes;
    for (rounds = rounds < ROUNDS ? rounds : ROUNDS; rounds > 0; rounds--, at += sizeof bytes) {
      memcpy(&bytes, text + at, sizeof bytes);
      counts -= (Vector)(bytes == (uint8_t)byte);
    }
    uint64_t halves[2];
    memcpy(halves, &counts, sizeof halves);
    count += (halves[0] + halves[1]) * UINT64_C(0x0101010101010101) >> 56;
  }
  for (; at < size; at++)
    count += text[at] == byte;
  return count;
}

/* The window's last line is left, so that a file's last line is always read. */
Found lines_skip(LineReader *lines, const Keywords *keywords, LineBlock *skipped) {
  if ((skipped && lines->ending != '\n') || lines->taken >= lines->last_line ||
      lines->has_formatting || lines->in_overlong || lines->pieces[0].count ||
      lines->pieces[1].count)
    return (Found){0};
  const char *text = lines->window + lines->taken;
  Found found = keywords_search(keywords, text, lines->last_line - lines->taken, lines->ending);
  size_t next = found.keyword
                    ? start_of_line(lines, lines->taken, (size_t)(found.at - lines->window))
                    : lines->last_line;
  size_t count = count_bytes(text, next - lines->taken, lines->ending);
  if (skipped)
    *skipped = (LineBlock){text_over(text, next - lines->taken), lines->number + 1, count};
  lines->number += count;
  lines->taken = next;
  return found;
}
