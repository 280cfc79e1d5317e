/* A parser is a table of rules. A line goes to the first rule whose keyword it holds. */
#pragma once

#include "sources/jvmlog/records.h"

typedef struct JvmLine {
  Text text;         /* without the spaces that an editor or a terminal may have left at its end */
  const uint8_t *at; /* where the rule's keyword is */
  const Line *whole;
} JvmLine;

typedef struct JvmRule {
  const char *keyword;
  /* `log` is the first member of its parser's state. */
  void (*read)(JvmLog *log, const JvmLine *line);
  unsigned only_for; /* a bit for each JvmKind that needs the rule; 0: it is always needed */
} JvmRule;

#define FOR(kind) (1u << (kind))

static inline JvmLine jvm_line(const Line *line, size_t at) {
  Text text = text_over(line->text, line->size);
  cut_while(&text, is_space);
  return (JvmLine){text, at < text_left(&text) ? text.at + at : text.end, line};
}

/* The line from its keyword on. */
static inline Text jvm_from_keyword(const JvmLine *line) {
  return text_between(line->at, line->text.end);
}

static inline Text jvm_before_keyword(const JvmLine *line) {
  return text_between(line->text.at, line->at);
}

/* Whether nothing but decorators comes right before `at`. */
static inline bool is_message_start(const JvmLine *line, const uint8_t *at) {
  return at == line->text.at || text_ends(text_between(line->text.at, at), "] ");
}

static inline void jvm_unreadable(JvmLog *log, const JvmLine *line) {
  parsing_unreadable(log->parsing, line->whole->number);
}

/* Asks for the lines that the wanted events need. */
bool jvm_choose_rules(JvmLog *log, const JvmRule *rules, size_t count);
bool jvm_apply_rule(JvmLog *log, const JvmRule *rule, const Line *line, size_t at);

/* Rules for lines that are alike in both forms of log. */
void jvm_read_error(JvmLog *log, const JvmLine *line);
void jvm_read_thrown_error(JvmLog *log, const JvmLine *line);
void jvm_read_trigger(JvmLog *log, const JvmLine *line);
void jvm_read_pacing(JvmLog *log, const JvmLine *line);
