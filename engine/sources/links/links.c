#include "sources/links/links.h"

#include <errno.h>
#include <string.h>

#include "core/recording.h"
#include "sources/text/lines.h"

#define MAGIC "gcm links "
#define NAME "name "

enum { WORDS = 4, LONGEST_LINE = 512, LINE_COUNT_LIMIT = THREAD_LIMIT };

static bool detect(Source *source, const uint8_t *head, size_t size) {
  (void)source;
  return size >= strlen(MAGIC) && memcmp(head, MAGIC, strlen(MAGIC)) == 0;
}

/* -1 unless the word is a number from 0 to `most`. */
static int64_t number(const char *word, int64_t most) {
  char *end;
  errno = 0;
  long long value = strtoll(word, &end, 10);
  return errno || end == word || *end || value < 0 || value > most ? -1 : value;
}

static bool add_file(Source *source, const char *name, FileLink link) {
  link.name = intern_string(&source->recording->strings, name);
  return (link.name && array_push(&source->recording->links.files, link)) ||
         source_no_memory(source);
}

static bool take_words(Source *source, uint64_t line, const char *const *words) {
  int64_t first = number(words[1], INT32_MAX), second = number(words[2], INT64_MAX);
  int64_t third = number(words[3], INT32_MAX);
  bool is_id = second > 0 && second <= INT32_MAX;
  if (strcmp(words[0], "gcm") == 0 && second == 1)
    return true;
  if (strcmp(words[0], "thread") == 0 && first > 0 && is_id && third > 0)
    return links_add_thread(&source->recording->links, (int32_t)first, (int32_t)second,
                            (int32_t)third) ||
           source_no_memory(source);
  if (strcmp(words[0], "member") == 0 && first > 0 && is_id && third > 0)
    return links_add_member(&source->recording->links, (int32_t)first, (int32_t)second,
                            (int32_t)third) ||
           source_no_memory(source);
  bool is_behind = words[2][0] == '-';
  int64_t offset = number(words[2] + is_behind, INT64_MAX);
  if (strcmp(words[0], "clock") == 0 && offset >= 0)
    return add_file(
        source, words[1],
        (FileLink){.pid = NO_ID, .origin = NO_TIME, .clock_offset = is_behind ? -offset : offset});
  if (strcmp(words[0], "process") == 0 && is_id)
    return add_file(source, words[1], (FileLink){.pid = (int32_t)second, .origin = NO_TIME});
  if (strcmp(words[0], "origin") == 0 && second >= 0 && third >= 0)
    return add_file(source, words[1], (FileLink){.pid = NO_ID, .origin = second, .error = third});
  return source_fail_at_line(source, line, "this link is damaged, or needs a newer gcm");
}

/* "name TID TEXT", where the text may hold spaces. */
static bool take_name(Source *source, uint64_t line, char *rest) {
  int64_t tid = number(strsep(&rest, " "), INT32_MAX);
  if (tid <= 0 || !rest)
    return source_fail_at_line(source, line, "this link is damaged, or needs a newer gcm");
  const char *name = intern_string(&source->recording->strings, rest);
  return (name && map_put_pointer(&source->recording->links.names, (uint64_t)tid, name)) ||
         source_no_memory(source);
}

static bool take_line(Source *source, const Line *line) {
  if (line->number > LINE_COUNT_LIMIT)
    return source_fail_at_line(source, line->number, "has more than the limit of %d links",
                               LINE_COUNT_LIMIT);
  if (line->unfinished) {
    source_cut(source, reader_offset(source->reader), "a link");
    return true;
  }
  char text[LONGEST_LINE] = "", *rest = text;
  if (line->size < sizeof text)
    memcpy(text, line->text, line->size);
  if (strncmp(text, NAME, strlen(NAME)) == 0)
    return take_name(source, line->number, text + strlen(NAME));
  const char *words[WORDS];
  for (size_t i = 0; i < WORDS; i++)
    words[i] = rest ? strsep(&rest, " ") : "";
  return take_words(source, line->number, words);
}

static SourceStep read_on(Source *source, Event *event) {
  (void)event;
  bool follow = source->recording->follow;
  Line line;
  LineStep step;
  while ((step = lines_next(source->state, follow, &line)) == LINE_READ)
    if (!take_line(source, &line))
      return SOURCE_FAILED;
  return step == LINE_FAILED ? SOURCE_FAILED : follow ? SOURCE_IDLE : SOURCE_END;
}

static bool open_links(Source *source) {
  source->clock.to_monotonic = 0;
  source->state = lines_open(source->reader, 0);
  return source->state != NULL;
}

static void close_links(Source *source) {
  if (source->state)
    lines_close(source->state);
}

const SourceFormat links_format = {"gcm-links", detect, open_links, read_on, close_links};
