/* s:template: reads the figures of a line straight into integers. Lua's patterns take several times
 * as long, and make a string of each figure first. */
#include "bindings/text/template.h"

#include <string.h>

#include "bindings/text/reading.h"
#include "sources/text/scan.h"

typedef enum PieceKind { LITERAL, DECIMAL, WHOLE, BYTES, DATE, POSITION, END, TEXT, GAP } PieceKind;

typedef struct Piece {
  PieceKind kind;
  int64_t scale;
  const char *text; /* of a literal, inside the template's own string */
  size_t size;
} Piece;

struct Template {
  Piece pieces[PIECE_LIMIT];
  size_t count;
  uint8_t results[PIECE_LIMIT]; /* the pieces that give a value */
  int result_count;
};

static const Piece FIELDS[] = {
    {WHOLE, 1, "{int}", 0},         {DECIMAL, NS_PER_SECOND, "{s}", 0},
    {DECIMAL, 1000000, "{ms}", 0},  {DECIMAL, 1000, "{us}", 0},
    {BYTES, 0, "{bytes}", 0},       {DATE, 0, "{date}", 0},
    {POSITION, 0, "{at}", 0},       {END, 0, "{end}", 0},
    {TEXT, 0, "{text}", 0},         {GAP, 0, "{}", 0},
    {DECIMAL, 1 << 20, "{mib}", 0},
};

static bool is_open_ended(PieceKind kind) {
  return kind == TEXT || kind == GAP;
}

static bool is_figure(PieceKind kind) {
  return kind == DECIMAL || kind == WHOLE || kind == BYTES || kind == DATE;
}

static bool in_figure(uint8_t byte) {
  return is_digit(byte) || byte == '.' || byte == ',';
}

static bool scan_bytes(Text *text, int64_t *value) {
  static const int64_t scales[] = {
      ['B'] = 1, ['K'] = 1 << 10, ['M'] = 1 << 20, ['G'] = 1 << 30, ['T'] = INT64_C(1) << 40};
  Text figure = *text;
  scan_while(text, in_figure);
  uint8_t unit = scan_byte(text);
  return unit < COUNT_OF(scales) && scales[unit] && scan_decimal(&figure, scales[unit], value) &&
         figure.at + 1 == text->at;
}

static bool scan_literal(Text *text, const Piece *piece) {
  const uint8_t *bytes = text->at;
  return text_skip(text, piece->size) && *bytes == (uint8_t)*piece->text &&
         (piece->size == 1 || (bytes[1] == (uint8_t)piece->text[1] &&
                               (piece->size == 2 || memcmp(bytes, piece->text, piece->size) == 0)));
}

/* Through a copy, so that the caller's cursor can stay in registers. */
static bool scan_stamp(Text *text, int64_t *value) {
  Text rest = *text;
  return scan_date(&rest, value) && text_skip(text, (size_t)(rest.at - text->at));
}

static bool scan_piece(Text *text, const uint8_t *line, const Piece *piece, int64_t *value) {
  switch (piece->kind) {
  case LITERAL:
    return scan_literal(text, piece);
  case WHOLE:
    return scan_whole(text, value);
  case DECIMAL:
    return scan_decimal(text, piece->scale, value);
  case BYTES:
    return scan_bytes(text, value);
  case DATE:
    return scan_stamp(text, value);
  case POSITION:
    *value = text->at - line + 1;
    return true;
  default:
    while (scan_peek(text) == ' ')
      text_skip(text, 1);
    return text_left(text) == 0;
  }
}

/* Matches the pieces from *index up to the next open-ended one, and moves on only if they fit. */
static bool scan_run(Text *text, const uint8_t *line, const Template *template, size_t *index,
                     Capture *captures) {
  Text rest = *text;
  size_t at = *index;
  for (; at < template->count && !is_open_ended(template->pieces[at].kind); at++)
    if (!scan_piece(&rest, line, &template->pieces[at], &captures[at].value))
      return false;
  *text = rest;
  *index = at;
  return true;
}

/* Moves to the next place where a literal could be. A single byte, often a space, is common, so
 * the digit that must follow it is looked for too. */
static bool seek_literal(Text *text, const Piece *literal, bool has_successor) {
  uint8_t first = (uint8_t)*literal->text;
  size_t left = text_left(text);
  if (literal->size == 1 && has_successor && is_figure(literal[1].kind)) {
    for (size_t at = 1; at < left; at++)
      if (is_digit(text->at[at]) && text->at[at - 1] == first)
        return text_skip(text, at - 1);
    return false;
  }
  const uint8_t *found = memchr(text->at, first, left);
  return found && text_skip(text, (size_t)(found - text->at));
}

/* An open-ended piece takes as little as lets the run after it fit, and that is never revised, so
 * the time is linear in the line's length. */
static bool scan_template(Text text, const uint8_t *line, const Template *template,
                          Capture *captures) {
  size_t index = 0;
  if (!scan_run(&text, line, template, &index, captures))
    return false;
  while (index < template->count) {
    Capture *capture = &captures[index++];
    const Piece *next = &template->pieces[index];
    const uint8_t *start = text.at;
    *capture = (Capture){start - line, text_left(&text)};
    if (index == template->count)
      break;
    next += next->kind == POSITION;
    for (;; text_skip(&text, 1)) {
      if (!seek_literal(&text, next, next + 1 < template->pieces + template->count))
        return false;
      capture->size = (size_t)(text.at - start);
      if (scan_run(&text, line, template, &index, captures))
        break;
    }
  }
  return true;
}

__attribute__((flatten)) bool template_match(const Template *template, const char *line,
                                             size_t size, size_t at, Capture *results) {
  Text text = text_over(line, size);
  Capture captures[PIECE_LIMIT];
  if (!text_skip(&text, at) || !scan_template(text, (const uint8_t *)line, template, captures))
    return false;
  for (int result = 0; result < template->result_count; result++) {
    size_t index = template->results[result];
    results[result].value = captures[index].value;
    results[result].size = template->pieces[index].kind == TEXT ? captures[index].size : 0;
  }
  return true;
}

int template_result_count(const Template *template) {
  return template->result_count;
}

/* (line, at) -> values, or nil */
__attribute__((flatten)) static int apply(lua_State *lua) {
  const Template *template = lua_touserdata(lua, lua_upvalueindex(1));
  size_t size;
  const char *line = lua_tolstring(lua, 1, &size);
  if (!line)
    return luaL_typeerror(lua, 1, "string");
  lua_Integer at = lua_tointeger(lua, 2);
  Text text = text_over(line, size);
  Capture captures[PIECE_LIMIT];
  if (!text_skip(&text, at > 1 ? (uint64_t)at - 1 : 0) ||
      !scan_template(text, (const uint8_t *)line, template, captures)) {
    lua_pushnil(lua);
    return 1;
  }
  if (template->result_count >= LUA_MINSTACK)
    luaL_checkstack(lua, PIECE_LIMIT, NULL);
  for (int result = 0; result < template->result_count; result++) {
    size_t index = template->results[result];
    if (template->pieces[index].kind == TEXT)
      lua_pushlstring(lua, line + captures[index].value, captures[index].size);
    else
      lua_pushinteger(lua, captures[index].value);
  }
  return template->result_count;
}

static Piece next_piece(lua_State *lua, Text *text) {
  const char *start = (const char *)text->at;
  if (scan_word(text, "{{"))
    return (Piece){LITERAL, 0, start, 1};
  for (size_t index = 0; index < COUNT_OF(FIELDS); index++)
    if (scan_word(text, FIELDS[index].text))
      return FIELDS[index];
  size_t size = strcspn(start, "{");
  if (size == 0)
    script_error(lua,
                 "a template cannot go on with `%s`; its fields are {int}, {s}, {ms}, {us}, "
                 "{bytes}, {mib}, {date}, {text}, {at}, {} and {end}",
                 start);
  text_skip(text, size);
  return (Piece){LITERAL, 0, start, size};
}

const Template *template_push(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  const char *source = luaL_checkstring(lua, index);
  Text text = text_over(source, strlen(source));
  Template *template = lua_newuserdatauv(lua, sizeof *template, 1);
  lua_pushvalue(lua, index);
  lua_setiuservalue(lua, -2, 1);
  bool needs_literal = false;
  template->result_count = 0;
  for (template->count = 0; text_left(&text); template->count++) {
    if (template->count == PIECE_LIMIT)
      script_error(lua, "a template has more than the limit of %d parts", PIECE_LIMIT);
    Piece piece = template->pieces[template->count] = next_piece(lua, &text);
    bool is_let_by = needs_literal && piece.kind == POSITION && text_left(&text) &&
                     is_open_ended(template->pieces[template->count - 1].kind);
    if (needs_literal && piece.kind != LITERAL && !is_let_by)
      script_error(lua, "in a template, plain text must follow {text} and {}");
    needs_literal = is_let_by || is_open_ended(piece.kind);
    if (piece.kind != LITERAL && piece.kind != END && piece.kind != GAP)
      template->results[template->result_count++] = (uint8_t) template->count;
  }
  return template;
}

int reading_compile_template(lua_State *lua) {
  template_push(lua, 2);
  lua_pushcclosure(lua, apply, 1);
  return 1;
}
