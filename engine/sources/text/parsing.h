/* Runs a parser over a log, and hands out the events that it makes. */
#pragma once

#include "core/dispatch.h"
#include "sources/text/log.h"
#include "sources/text/parser.h"

enum { UNREADABLE_LISTED = 5 };

typedef struct Unreadable {
  uint64_t count;
  uint64_t lines[UNREADABLE_LISTED];
} Unreadable;

struct Parsing {
  Source *source;
  const LineParser *parser;
  void *state; /* the parser's */

  Log log;
  Keywords keywords; /* tagged with their rules; a second thread may search for them */
  CacheGap gap;
  Line line;
  bool has_keywords;
  int rule; /* that has the current line */
  bool wants_more;

  EventQueue queue;
  bool delivering;
  bool is_idle;
  uint64_t idle_rounds; /* since the last line */
  bool ended;
  Unreadable unreadable; /* in the current file */
  uint64_t senders[2];   /* the latest two whose lines gave events */
};

/* Reads lines until some events wait, or until there are no more for now. */
bool parsing_read(Parsing *parsing);
/* As SourceFormat.next. `read` must call parsing_read. */
SourceStep parsing_next(Parsing *parsing, bool (*read)(Source *source), Event *event);
void parsing_close(Parsing *parsing);
