/* One file being read by a text format. Functions that take a lua_State raise Lua errors. */
#pragma once

#include "bindings/script/script.h"
#include "sources/text/parsing.h"

typedef struct Request {
  const char *text;     /* NULL: the format's `lines` */
  const char *only_for; /* an event type, or NULL */
  bool is_passed;       /* it has no handler */
} Request;

/* What Lua holds as `s`. */
typedef struct Reading {
  Parsing parsing;
  lua_State *lua;
  bool running; /* the format's own code is being called */
  bool is_known;
  bool built;

  /* For a format that is written in Lua. */
  LineParser parser;
  ARRAY(Request) requests; /* request n has the handler n + 1 */
  Bytes passed;            /* the latest line for s:passed */
  ARRAY(Schema *) schemas;
} Reading;

/* The user values of `s`. */
enum {
  READING_FORMAT = 1,
  READING_DETECTED,
  READING_STAMPS,
  READING_HANDLERS,
  READING_ON_IDLE,
  READING_ON_FINISH,
  READING_VALUES = READING_ON_FINISH,
};

/* Pushes a new `s`. */
Reading *reading_new(lua_State *lua, Source *source);
/* Both refuse one that is not running; the second takes a method's first argument. */
Reading *reading_running(lua_State *lua, Reading *reading);
Reading *reading_check(lua_State *lua);
/* Calls a function of lua/gcm/script/text_source.lua with the arguments on the stack. */
void reading_call_runtime(lua_State *lua, const char *name, int arguments, int results);
/* Raises the recording's error, or "no memory" if it has none, unless `done`. */
void reading_ensure(lua_State *lua, const Reading *reading, bool done);
bool reading_wants(const Reading *reading, const char *type);

/* s:event, s:emitter, s:template and s:xml */
int reading_declare(lua_State *lua);
int reading_make_emitter(lua_State *lua);
int reading_compile_template(lua_State *lua);
int reading_open_xml(lua_State *lua);

/* These four have `s` at index 1. The first finds the format, and the files that belong to the log.
 */
bool reading_detect(lua_State *lua, Reading *reading);
/* Opens one file, or for NULL the source's own, and finds its format and form. */
bool reading_detect_file(lua_State *lua, Reading *reading, const RotatedFile *file);
/* How far into the log that file begins. False if its format cannot tell. */
bool reading_find_position(lua_State *lua, Reading *reading, double *position);
/* Makes a selection use the option `stamps`, which is on top of the stack. */
void reading_compile_stamps(lua_State *lua, Selection *selection);

/* Adds the `lines` of the format at `index`; the empty text if it has none. */
bool reading_add_lines(lua_State *lua, int index, Keywords *keywords, int tag);

static inline void reading_push_line(lua_State *lua, const Line *line, bool with_prefix) {
  size_t prefix = with_prefix ? line->prefix : 0;
  lua_pushlstring(lua, line->text - prefix, line->size + prefix);
}
