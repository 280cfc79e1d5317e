/* line        = "field:" declaration ";" "offset:" N ";" "size:" N ";" ["signed:" N ";"]
 * declaration = word (word | "*")* (word [brackets] | word brackets word) */
#include "sources/tracefmt/guard.h"

#include <stdio.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

enum { LINE_LIMIT = 512 };

/* Each token grows by at most a space. */
typedef struct Declaration {
  char text[2 * LINE_LIMIT];
  size_t length;
  char shape[LINE_LIMIT]; /* a letter per token: w for a word, * and [ */
  size_t tokens;
} Declaration;

static void put(Declaration *declaration, char shape, const char *token, size_t size) {
  if (declaration->tokens && shape != '[')
    declaration->text[declaration->length++] = ' ';
  memcpy(declaration->text + declaration->length, token, size);
  declaration->length += size;
  declaration->shape[declaration->tokens++] = shape;
}

/* Each of these takes one token and returns what follows it, or NULL. */
static const char *skip_attribute(const char *at) {
  int depth = 0;
  do {
    if (!*at || (!depth && *at != '('))
      return NULL;
    depth += (*at == '(') - (*at == ')');
    at++;
  } while (depth);
  return at;
}

static const char *take_word(Declaration *declaration, const char *at) {
  size_t size = strspn(at, LETTERS DIGITS);
  if (size == strlen("__attribute__") && memcmp(at, "__attribute__", size) == 0)
    return skip_attribute(at + size);
  /* The library's tokenizer swaps some such words for strings. */
  if (memmem(at, size, "_PR_FMT", strlen("_PR_FMT")))
    return NULL;
  put(declaration, 'w', at, size);
  return at + size;
}

/* A length that is not a plain number, such as TASK_COMM_LEN, is dropped: `size:` tells as much. */
static const char *take_brackets(Declaration *declaration, const char *at) {
  const char *close = strchr(at, ']');
  if (!close)
    return NULL;
  size_t digits = strspn(at + 1, DIGITS);
  if (at + 1 + digits == close && digits <= 5)
    put(declaration, '[', at, digits + 2);
  else
    put(declaration, '[', "[]", 2);
  return close + 1;
}

static bool is_well_shaped(const char *shape) {
  size_t before = strcspn(shape, "[");
  const char *rest = shape + before;
  return before >= 2 && shape[0] == 'w' && shape[before - 1] == 'w' &&
         (!*rest || strcmp(rest, "[") == 0 || strcmp(rest, "[w") == 0);
}

static bool read_declaration(Declaration *declaration, const char *at) {
  while (at && *at) {
    if (*at == ' ')
      at++;
    else if (*at == '*')
      put(declaration, '*', at++, 1);
    else if (*at == '[')
      at = take_brackets(declaration, at);
    else
      at = strchr(LETTERS, *at) ? take_word(declaration, at) : NULL;
  }
  return at && is_well_shaped(declaration->shape);
}

/* Returns the length of the rewritten line, or 0. */
static size_t rewrite_line(const char *start, size_t size, char *out, size_t room) {
  char line[LINE_LIMIT] = "", words[LINE_LIMIT], offset[6], bytes[6], sign[2] = "0";
  if (size >= sizeof line)
    return 0;
  memcpy(line, start, size);
  int end = 0, signed_end = 0;
  sscanf(line, " field:%511[^;]; offset:%5[0-9]; size:%5[0-9];%n signed:%1[01];%n", words, offset,
         bytes, &end, sign, &signed_end);
  Declaration declaration = {0};
  if ((size_t)(signed_end ? signed_end : end) != size || !read_declaration(&declaration, words))
    return 0;
  return (size_t)snprintf(out, room, "\tfield:%s;\toffset:%lu;\tsize:%lu;\tsigned:%s;\n",
                          declaration.text, strtoul(offset, NULL, 10), strtoul(bytes, NULL, 10),
                          sign);
}

static const char *next_line(const char *line) {
  const char *end = strchrnul(line, '\n');
  return *end ? end + 1 : end;
}

bool tracefmt_guard(const char *text, Bytes *safe, size_t *dropped) {
  /* All fields go in as the event's own, after an empty list of common ones. */
  static const char head[] = "name: event\nID: 1\nformat:\n\n", tail[] = "\nprint fmt: \"\"\n";
  if (!bytes_append(safe, head, sizeof head - 1))
    return false;
  size_t kept = 0;
  const char *line = next_line(next_line(next_line(text)));
  for (; *line && strncmp(line, "print fmt:", strlen("print fmt:")) != 0; line = next_line(line)) {
    size_t size = strcspn(line, "\n");
    if (size == 0)
      continue;
    char out[3 * LINE_LIMIT];
    size_t length = kept < TRACEFMT_FIELD_LIMIT ? rewrite_line(line, size, out, sizeof out) : 0;
    kept += length > 0;
    *dropped += length == 0;
    if (!bytes_append(safe, out, length))
      return false;
  }
  return bytes_append(safe, tail, sizeof tail - 1);
}
