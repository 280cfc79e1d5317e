/* s:template: reads the figures of a line straight into integers. Lua's patterns take several times
 * as long, and make a string of each figure first. */
#include <string.h>

#include "sources/text/reading.h"
#include "sources/text/scan.h"

typedef enum PieceKind { LITERAL, DECIMAL, WHOLE, BYTES, DATE, POSITION, END, TEXT, GAP } PieceKind;

typedef struct Piece {
  PieceKind kind;
  int64_t scale;
  const char *text; /* of a literal, inside the template's own string */
  size_t size;
} Piece;

enum { PIECE_LIMIT = 64 };

typedef struct Template {
  Piece pieces[PIECE_LIMIT];
  size_t count;
} Template;

/* A number, or the offset and size of a text. */
typedef struct Capture {
  int64_t value;
  size_t size;
} Capture;

static const Piece FIELDS[] = {
    {WHOLE, 1, "{int}", 0},        {DECIMAL, NS_PER_SECOND, "{s}", 0},
    {DECIMAL, 1000000, "{ms}", 0}, {DECIMAL, 1000, "{us}", 0},
    {BYTES, 0, "{bytes}", 0},      {DATE, 0, "{date}", 0},
    {POSITION, 0, "{at}", 0},      {END, 0, "{end}", 0},
    {TEXT, 0, "{text}", 0},        {GAP, 0, "{}", 0},
};

static bool is_open_ended(PieceKind kind) {
  return kind == TEXT || kind == GAP;
}

static bool in_figure(uint8_t byte) {
  return is_digit(byte) || byte == '.' || byte == ',';
}

static bool scan_bytes(Cursor *text, int64_t *value) {
  static const char units[] = "BKMGT";
  Cursor figure = *text;
  const char *unit =
      scan_while(text, in_figure) ? memchr(units, cursor_u8(text), sizeof units - 1) : NULL;
  return unit && scan_decimal(&figure, INT64_C(1) << 10 * (unit - units), value) &&
         figure.at + 1 == text->at;
}

static bool scan_literal(Cursor *text, const Piece *piece) {
  const uint8_t *bytes = cursor_take(text, piece->size);
  for (size_t at = 0; bytes && at < piece->size; at++)
    if (bytes[at] != (uint8_t)piece->text[at])
      return false;
  return bytes != NULL;
}

static bool scan_piece(Cursor *text, const uint8_t *line, const Piece *piece, int64_t *value) {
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
    return scan_date(text, value);
  case POSITION:
    *value = text->at - line + 1;
    return true;
  default:
    while (scan_peek(text) == ' ')
      cursor_skip(text, 1);
    return cursor_left(text) == 0;
  }
}

/* Matches the pieces from *index up to the next open-ended one, and moves on only if they fit. */
static bool scan_run(Cursor *text, const uint8_t *line, const Template *template, size_t *index,
                     Capture *captures) {
  Cursor rest = *text;
  size_t at = *index;
  for (; at < template->count && !is_open_ended(template->pieces[at].kind); at++)
    if (!scan_piece(&rest, line, &template->pieces[at], &captures[at].value))
      return false;
  *text = rest;
  *index = at;
  return true;
}

/* An open-ended piece takes as little as lets the run after it fit, and that is never revised, so
 * the time is linear in the line's length. */
static bool scan_template(Cursor text, const uint8_t *line, const Template *template,
                          Capture *captures) {
  size_t index = 0;
  if (!scan_run(&text, line, template, &index, captures))
    return false;
  while (index < template->count) {
    Capture *capture = &captures[index++];
    const Piece *next = &template->pieces[index];
    const uint8_t *start = text.at;
    *capture = (Capture){start - line, cursor_left(&text)};
    if (index == template->count)
      break;
    next += next->kind == POSITION;
    for (;; cursor_skip(&text, 1)) {
      const uint8_t *found = memchr(text.at, *next->text, cursor_left(&text));
      if (!found)
        return false;
      cursor_skip(&text, (size_t)(found - text.at));
      capture->size = (size_t)(found - start);
      if (scan_run(&text, line, template, &index, captures))
        break;
    }
  }
  return true;
}

/* (line, at) -> values, or nil */
static int apply(lua_State *lua) {
  const Template *template = lua_touserdata(lua, lua_upvalueindex(1));
  size_t size;
  const char *line = luaL_checklstring(lua, 1, &size);
  lua_Integer at = lua_tointeger(lua, 2);
  Cursor text = cursor_over(line, size, false);
  Capture captures[PIECE_LIMIT] = {0};
  if (!cursor_skip(&text, at > 1 ? (uint64_t)at - 1 : 0) ||
      !scan_template(text, (const uint8_t *)line, template, captures)) {
    lua_pushnil(lua);
    return 1;
  }
  if (template->count >= LUA_MINSTACK)
    luaL_checkstack(lua, PIECE_LIMIT, NULL);
  int count = 0;
  for (size_t index = 0; index < template->count; index++) {
    PieceKind kind = template->pieces[index].kind;
    if (kind == LITERAL || kind == END || kind == GAP)
      continue;
    if (kind == TEXT)
      lua_pushlstring(lua, line + captures[index].value, captures[index].size);
    else
      lua_pushinteger(lua, captures[index].value);
    count++;
  }
  return count;
}

static Piece next_piece(lua_State *lua, Cursor *text) {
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
                 "{bytes}, {date}, {text}, {at}, {} and {end}",
                 start);
  cursor_skip(text, size);
  return (Piece){LITERAL, 0, start, size};
}

int reading_compile_template(lua_State *lua) {
  const char *source = luaL_checkstring(lua, 2);
  Cursor text = cursor_over(source, strlen(source), false);
  Template *template = lua_newuserdatauv(lua, sizeof *template, 0);
  bool needs_literal = false;
  for (template->count = 0; cursor_left(&text); template->count++) {
    if (template->count == PIECE_LIMIT)
      return script_error(lua, "a template has more than the limit of %d parts", PIECE_LIMIT);
    Piece piece = template->pieces[template->count] = next_piece(lua, &text);
    bool is_let_by = needs_literal && piece.kind == POSITION && cursor_left(&text) &&
                     is_open_ended(template->pieces[template->count - 1].kind);
    if (needs_literal && piece.kind != LITERAL && !is_let_by)
      return script_error(lua, "in a template, plain text must follow {text} and {}");
    needs_literal = is_let_by || is_open_ended(piece.kind);
  }
  lua_pushvalue(lua, 2);
  lua_pushcclosure(lua, apply, 2);
  return 1;
}
