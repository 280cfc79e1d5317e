/* A text format: it asks for the lines that hold certain texts, and makes events of them. Formats
 * that are written in Lua are run through this interface too. */
#pragma once

#include "core/source.h"
#include "sources/text/stamp.h"

/* One log as a parser sees it. Functions that return false or NULL have set the recording's error.
 */
typedef struct Parsing Parsing;

Source *parsing_source(const Parsing *parsing);
/* While `open` runs: the lines at the head of the log. False after the last, or after a failure. */
bool parsing_head(Parsing *parsing, size_t index, Line *line);
/* While `choose` runs: asks for the lines that hold `text`. The first text asked for wins. `rule`
 * is any number from 0 up. */
bool parsing_ask(Parsing *parsing, const char *text, int rule);
/* The next line goes to the same rule, whatever it holds. */
void parsing_more(Parsing *parsing);
/* Memory for an event's values and texts, which lasts until the event has been delivered. */
Arena *parsing_payloads(Parsing *parsing);
/* Counts and covers an event whose payload is an array of Value, and queues it. */
bool parsing_emit(Parsing *parsing, const Event *event);
/* Widens the time that the log covers. */
void parsing_cover(Parsing *parsing, int64_t time);
/* Counts a record as lost; in an unfinished last line, marks the input as cut instead. */
void parsing_unreadable(Parsing *parsing, uint64_t line_number);
/* Marks the input as cut, with a warning that it ends inside `what`. */
void parsing_cut(Parsing *parsing, const char *what);

typedef struct LineParser {
  const char *name;
  const char *const *keywords; /* a line that `detect` or `order` knows holds one; ends in NULL */
  bool single_lines;           /* it never calls parsing_more */
  bool (*detect)(const Line *line);
  /* Gives a number that grows along the log, for ordering its files. False if the line has none. */
  bool (*order)(const Line *line, double *position);
  /* With this, repeated lines are dropped and swapped ones are put right. It may be NULL. */
  StampFinder stamp;
  int64_t jitter; /* how far, in ns, the stamps of a sound log can go back */

  /* Declares the events and the clock, given the line that `detect` accepted. Returns its state. */
  void *(*open)(Parsing *parsing, const Line *first);
  /* Called once it is known which events are wanted. */
  bool (*choose)(void *state);
  /* `at` is the offset of the text that was asked for, or 0 after parsing_more. */
  bool (*read)(void *state, const Line *line, int rule, size_t at);
  /* At the end of the log, or of what has been written so far unless `is_final`. */
  bool (*flush)(void *state, bool is_final);
  void (*close)(void *state); /* may be NULL */
} LineParser;
