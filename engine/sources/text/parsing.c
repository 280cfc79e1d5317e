#include "sources/text/parsing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/recording.h"
#include "sources/text/wrappers.h"

/* Lines are read in batches of about this many events. */
enum { BATCH = 64 };

/* The tag of a keyword that only the line reader needs. */
enum { NO_RULE = -1 };

Source *parsing_source(const Parsing *parsing) {
  return parsing->source;
}

bool parsing_head(Parsing *parsing, size_t index, Line *line) {
  Log *log = &parsing->log;
  if (log_peek(log, index, line) != LINE_READ)
    return false;
  *line = line_as_seen(*line, log->sequence.selection.with_prefix);
  if (log_file_is_aside(&log->file, line))
    line->size = 0;
  return true;
}

bool parsing_ask(Parsing *parsing, const char *text, int rule) {
  return keywords_add(&parsing->keywords, text, strlen(text), rule) ||
         source_no_memory(parsing->source);
}

void parsing_more(Parsing *parsing) {
  parsing->wants_more |= parsing->has_keywords && parsing->rule != NO_RULE;
}

Arena *parsing_payloads(Parsing *parsing) {
  return &parsing->queue.payloads;
}

void parsing_cover(Parsing *parsing, int64_t time) {
  Source *source = parsing->source;
  if (time != NO_TIME && (!parsing->delivering || source->start == NO_TIME || time > source->end))
    source_cover(source, time);
}

/* One program after another is a restart; two taking turns would be misread as many. */
static void check_sender(Parsing *parsing) {
  uint64_t sender = parsing->line.sender;
  if (sender == 0 || sender == parsing->senders[0])
    return;
  if (sender == parsing->senders[1])
    source_warn(parsing->source,
                "records of several containers or processes are mixed, and are read as if one "
                "program wrote them; keep the lines of one (with grep, say) for true figures");
  parsing->senders[1] = parsing->senders[0];
  parsing->senders[0] = sender;
}

bool parsing_emit(Parsing *parsing, const Event *event) {
  Schema *schema = event->schema;
  const Value *values = event->payload;
  if (schema->start && values[schema->start->offset].kind == VALUE_INTEGER)
    parsing_cover(parsing, values[schema->start->offset].integer);
  parsing_cover(parsing, event->time);
  check_sender(parsing);
  schema->count++;
  return array_push(&parsing->queue.events, *event) || source_no_memory(parsing->source);
}

void parsing_cut(Parsing *parsing, const char *what) {
  Source *source = parsing->source;
  if (source->recording->stopped)
    return;
  bool is_own = strcmp(parsing->log.name, source->path) == 0;
  source->truncated = true;
  source_warn(source, "%s ends inside %s at line %" PRIu64, is_own ? "the file" : parsing->log.name,
              what, parsing->line.number);
}

static void count_unreadable(Parsing *parsing, uint64_t line_number) {
  Unreadable *unreadable = &parsing->unreadable;
  if (unreadable->count < UNREADABLE_LISTED)
    unreadable->lines[unreadable->count] = line_number;
  unreadable->count++;
  parsing->source->lost++;
}

void parsing_unreadable(Parsing *parsing, uint64_t line_number) {
  if (parsing->line.unfinished)
    parsing_cut(parsing, "a record");
  else
    count_unreadable(parsing, line_number);
}

static void report_unreadable(Parsing *parsing) {
  Unreadable *unreadable = &parsing->unreadable;
  if (unreadable->count == 0)
    return;
  char list[UNREADABLE_LISTED * 24];
  int used = 0;
  for (uint64_t index = 0; index < unreadable->count && index < UNREADABLE_LISTED; index++)
    used += snprintf(list + used, sizeof list - (size_t)used, "%s%" PRIu64, index ? ", " : "",
                     unreadable->lines[index]);
  bool is_one = unreadable->count == 1;
  recording_warn(parsing->source->recording,
                 "%s: %" PRIu64 " %s not be read, and %s left out: line%s %s%s", parsing->log.name,
                 unreadable->count, is_one ? "record could" : "records could",
                 is_one ? "is" : "are", is_one ? "" : "s", list,
                 unreadable->count > UNREADABLE_LISTED ? " ..." : "");
  unreadable->count = 0;
}

static bool choose_lines(Parsing *parsing) {
  static const char *const marks[] = WRAPPER_MARKS;
  bool done = parsing->parser->choose(parsing->state);
  for (size_t index = 0; done && index < COUNT_OF(marks); index++)
    done = parsing_ask(parsing, marks[index], NO_RULE);
  parsing->has_keywords = true;
  parsing->rule = NO_RULE;
  parsing->log.sequence.selection.keywords = &parsing->keywords;
  parsing->log.sequence.selection.single_lines = parsing->parser->single_lines;
  return done;
}

static bool handle_line(Parsing *parsing, Found found) {
  const Line *line = &parsing->line;
  size_t at = 0;
  if (!parsing->wants_more) {
    found = keywords_find_again(&parsing->keywords, line->text, line->size, found);
    if (!found.keyword || found.keyword->tag == NO_RULE)
      return true;
    parsing->rule = found.keyword->tag;
    at = (size_t)(found.at - line->text);
  }
  parsing->wants_more = false;
  if (!line->overlong)
    return parsing->parser->read(parsing->state, line, parsing->rule, at);
  source_warn(parsing->source, "a line longer than the limit of %d bytes is left out", LINE_LIMIT);
  count_unreadable(parsing, line->number);
  return true;
}

/* A record may be under way, whose rule must still get the next line. */
static bool flush(Parsing *parsing, bool is_final) {
  int rule = parsing->rule;
  parsing->rule = NO_RULE;
  bool done = parsing->parser->flush(parsing->state, is_final);
  parsing->rule = rule;
  return done;
}

/* At the end of a file. Gives LINE_END if there is nothing more to read for now. */
static LineStep move_on(Parsing *parsing) {
  Log *log = &parsing->log;
  if (log_has_ended(log)) {
    if (!flush(parsing, true))
      return LINE_FAILED;
    parsing->ended = true;
  }
  report_unreadable(parsing);
  LineStep step = log_next_file(log);
  if (step != LINE_END)
    return step;
  /* Only the second time, since the rest of a record may be just about to be written. */
  if (!parsing->ended && ++parsing->idle_rounds == 2 && !flush(parsing, false))
    return LINE_FAILED;
  parsing->is_idle = true;
  return LINE_END;
}

bool parsing_read(Parsing *parsing) {
  if (!parsing->has_keywords && !choose_lines(parsing))
    return false;
  LineStep step = LINE_READ;
  while (step == LINE_READ && parsing->queue.events.count < BATCH) {
    Line line;
    Found found = {0};
    step = log_next(&parsing->log, parsing->wants_more, &line, &found);
    if (step == LINE_READ) {
      parsing->line = line;
      parsing->idle_rounds = 0;
      if (!handle_line(parsing, found))
        return false;
    } else if (step == LINE_END) {
      step = move_on(parsing);
    }
  }
  return step != LINE_FAILED;
}

static bool note_thread(Source *source, const Event *event) {
  if (event->tid == NO_ID || (event->pid == NO_ID && !event->comm))
    return true;
  ThreadInfo *thread = threads_get(&source->recording->threads, event->tid);
  if (!thread)
    return source_no_memory(source);
  thread->pid = event->pid == NO_ID ? thread->pid : event->pid;
  if (!event->comm || (thread->comm && strcmp(thread->comm, event->comm) == 0))
    return true;
  thread->comm = intern_string(&source->recording->strings, event->comm);
  return thread->comm || source_no_memory(source);
}

SourceStep parsing_next(Parsing *parsing, bool (*read)(Source *source), Event *event) {
  EventQueue *queue = &parsing->queue;
  for (;;) {
    while (queue->taken < queue->events.count) {
      *event = queue->events.items[queue->taken++];
      if (!note_thread(parsing->source, event))
        return SOURCE_FAILED;
      if (event->schema->wanted) {
        parsing->delivering = true;
        return SOURCE_EVENT;
      }
    }
    queue->taken = queue->events.count = 0;
    arena_reset(&queue->payloads);
    if (parsing->ended)
      return SOURCE_END;
    if (parsing->is_idle) {
      parsing->is_idle = false;
      return SOURCE_IDLE;
    }
    if (!read(parsing->source))
      return SOURCE_FAILED;
  }
}

void parsing_close(Parsing *parsing) {
  log_close(&parsing->log);
  if (parsing->state && parsing->parser->close)
    parsing->parser->close(parsing->state);
  keywords_free(&parsing->keywords);
  event_queue_free(&parsing->queue);
}
