#include "sources/tracefmt/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

enum { DEPTH_LIMIT = 64 };

/* Another field, or a name that the kernel left unexpanded, is unknown, as is all made of it. */
typedef struct Term {
  enum { TERM_UNKNOWN, TERM_NUMBER, TERM_TEXT } kind;
  uint64_t number;
  const char *text;
  size_t size;
} Term;

typedef struct Text {
  char bytes[TRACEFMT_SYMBOL_LIMIT];
  size_t size;
} Text;

typedef struct Evaluator {
  const char *at;
  const char *field;
  uint64_t value;
  bool used_field;
  int depth;
  Text made; /* by __print_flags and __print_symbolic */
} Evaluator;

static const Term unknown = {TERM_UNKNOWN, 0, NULL, 0};

static Term number(uint64_t value) {
  return (Term){.kind = TERM_NUMBER, .number = value};
}

static void append(Text *text, Term term) {
  if (term.kind == TERM_TEXT && term.size <= sizeof text->bytes - text->size) {
    memmove(text->bytes + text->size, term.text, term.size);
    text->size += term.size;
  }
}

static char peek(Evaluator *e) {
  e->at += strspn(e->at, " \t\n");
  return *e->at;
}

static bool sees(Evaluator *e, const char *token) {
  return peek(e) && strncmp(e->at, token, strlen(token)) == 0;
}

static bool takes(Evaluator *e, const char *token) {
  if (!sees(e, token))
    return false;
  e->at += strlen(token);
  return true;
}

/* After the opening quote. */
static Term string(Evaluator *e) {
  const char *start = e->at;
  while (*e->at && *e->at != '"')
    e->at += e->at[0] == '\\' && e->at[1] ? 2 : 1;
  Term term = {.kind = TERM_TEXT, .text = start, .size = (size_t)(e->at - start)};
  return takes(e, "\"") ? term : unknown;
}

/* Goes to the next comma or closing bracket of this level; false if there was anything to skip. */
static bool skip_rest(Evaluator *e) {
  bool clean = true;
  for (size_t open = 0; peek(e) && (open || !strchr(",)}]", *e->at));) {
    char next = *e->at++;
    if (next == '"')
      string(e);
    open += strchr("({[", next) != NULL;
    open -= strchr(")}]", next) != NULL;
    clean = false;
  }
  return clean;
}

static Term expression(Evaluator *e);

static Term argument(Evaluator *e) {
  Term term = expression(e);
  return skip_rest(e) ? term : unknown;
}

/* The arguments of __print_flags(value, "|", {mask, "name"}…) or __print_symbolic(value, {…}…). */
static Term names(Evaluator *e, bool flags) {
  Term value = argument(e);
  Term separator = flags && takes(e, ",") ? argument(e) : unknown;
  size_t start = e->made.size;
  uint64_t left = value.number;
  bool named = false;
  while (takes(e, ",") && takes(e, "{")) {
    Term key = argument(e);
    Term name = takes(e, ",") ? argument(e) : unknown;
    takes(e, "}");
    bool matches =
        flags ? key.number && (left & key.number) == key.number : !named && left == key.number;
    if (!matches || key.kind != TERM_NUMBER || name.kind != TERM_TEXT)
      continue;
    append(&e->made, named ? separator : unknown);
    append(&e->made, name);
    left &= ~key.number;
    named = true;
  }
  if (flags && left) {
    char rest[20];
    int size = snprintf(rest, sizeof rest, "0x%" PRIx64, left);
    append(&e->made, named ? separator : unknown);
    append(&e->made, (Term){TERM_TEXT, 0, rest, (size_t)size});
  }
  Term text = {TERM_TEXT, 0, e->made.bytes + start, e->made.size - start};
  return takes(e, ")") && value.kind == TERM_NUMBER ? text : unknown;
}

static Term word(Evaluator *e) {
  bool is_field = takes(e, "REC->");
  const char *start = e->at;
  size_t size = strspn(start, WORD);
  e->at += size;
  if (is_field && size == strlen(e->field) && memcmp(start, e->field, size) == 0) {
    e->used_field = true;
    return number(e->value);
  }
  return !is_field && *start >= '0' && *start <= '9' ? number(strtoull(start, NULL, 0)) : unknown;
}

/* After "(": a type's name and ")", with an operand behind it. */
static bool takes_cast(Evaluator *e) {
  if (peek(e) >= '0' && *e->at <= '9')
    return false;
  const char *close = e->at + strspn(e->at, WORD " *");
  if (*close != ')')
    return false;
  const char *next = close + 1 + strspn(close + 1, " ");
  if (!*next || !strchr(WORD "(~", *next))
    return false;
  e->at = next;
  return true;
}

static Term operand(Evaluator *e);

static Term unary(Evaluator *e) {
  if (takes(e, "\""))
    return string(e);
  if (takes(e, "__print_flags(") || takes(e, "__print_flags_u64("))
    return names(e, true);
  if (takes(e, "__print_symbolic(") || takes(e, "__print_symbolic_u64("))
    return names(e, false);
  if (takes(e, "(")) {
    if (takes_cast(e))
      return operand(e);
    Term inner = argument(e);
    return takes(e, ")") ? inner : unknown;
  }
  char sign = *e->at;
  if (!takes(e, "-") && !takes(e, "~") && !takes(e, "!"))
    return word(e);
  Term term = operand(e);
  uint64_t bits = term.number;
  return term.kind == TERM_NUMBER ? number(sign == '-'   ? -bits
                                           : sign == '~' ? ~bits
                                                         : !bits)
                                  : unknown;
}

static Term deeper(Evaluator *e, Term (*rule)(Evaluator *)) {
  if (e->depth == DEPTH_LIMIT)
    return unknown;
  e->depth++;
  Term term = rule(e);
  e->depth--;
  return term;
}

static Term operand(Evaluator *e) {
  return deeper(e, unary);
}

typedef struct Operator {
  const char *token;
  char code;
  int precedence;
} Operator;

/* Longer tokens come first. */
static const Operator operators[] = {
    {"||", 'o', 1}, {"&&", 'a', 2}, {"==", '=', 6}, {"!=", '!', 6}, {"<<", 'l', 8},
    {">>", 'r', 8}, {"|", '|', 3},  {"^", '^', 4},  {"&", '&', 5},  {"<", '<', 7},
    {">", '>', 7},  {"+", '+', 9},  {"-", '-', 9},  {"*", '*', 10},
};

static uint64_t apply(char code, uint64_t a, uint64_t b) {
  /* clang-format off */
  switch (code) {
  case 'o': return a || b;
  case 'a': return a && b;
  case '=': return a == b;
  case '!': return a != b;
  case 'l': return b < 64 ? a << b : 0;
  case 'r': return b < 64 ? a >> b : 0;
  case '|': return a | b;
  case '^': return a ^ b;
  case '&': return a & b;
  case '<': return (int64_t)a < (int64_t)b;
  case '>': return (int64_t)a > (int64_t)b;
  case '+': return a + b;
  case '-': return a - b;
  default: return a * b;
  }
  /* clang-format on */
}

static Term binary(Evaluator *e, int above) {
  Term left = operand(e);
  for (;;) {
    const Operator *op = operators;
    while (op < operators + COUNT_OF(operators) && !sees(e, op->token))
      op++;
    if (op == operators + COUNT_OF(operators) || op->precedence <= above)
      return left;
    takes(e, op->token);
    Term right = binary(e, op->precedence);
    bool known = left.kind == TERM_NUMBER && right.kind == TERM_NUMBER;
    left = known ? number(apply(op->code, left.number, right.number)) : unknown;
  }
}

static Term conditional(Evaluator *e) {
  Term condition = binary(e, 0);
  if (!takes(e, "?"))
    return condition;
  Term yes = expression(e);
  Term no = takes(e, ":") ? expression(e) : unknown;
  return condition.kind != TERM_NUMBER ? unknown : condition.number ? yes : no;
}

static Term expression(Evaluator *e) {
  return deeper(e, conditional);
}

size_t tracefmt_print(const char *print_format, const char *field, int64_t value,
                      char text[TRACEFMT_SYMBOL_LIMIT]) {
  Evaluator e = {.at = print_format, .field = field, .value = (uint64_t)value};
  Text joined = {0};
  skip_rest(&e);
  while (takes(&e, ",")) {
    e.used_field = false;
    e.made.size = 0;
    Term term = argument(&e);
    append(&joined, e.used_field ? term : unknown);
  }
  memcpy(text, joined.bytes, joined.size);
  return joined.size;
}
