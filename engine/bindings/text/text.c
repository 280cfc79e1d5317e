#include "bindings/text/text.h"

#include <string.h>

#include "bindings/text/parsers.h"
#include "bindings/text/reading.h"

enum { SELF = 1 };

/* Calls `step` with `s` as its argument. The registry holds `s` under the source's address. */
static bool run(Source *source, lua_CFunction step) {
  Recording *recording = source->recording;
  lua_State *lua = recording->interpreter;
  if (!lua_checkstack(lua, LUA_MINSTACK))
    return source_no_memory(source);
  lua_pushcfunction(lua, script_explain);
  lua_pushcfunction(lua, step);
  if (source->state)
    lua_rawgetp(lua, LUA_REGISTRYINDEX, source);
  else
    lua_pushlightuserdata(lua, source);
  Script *script = script_of(lua);
  const Reading *reading = source->state;
  script->file = reading ? &reading->parsing.log.name : &source->path;
  script->line = reading ? &reading->parsing.line.number : NULL;
  int status = lua_pcall(lua, 1, 0, -3);
  script->file = NULL;
  script->line = NULL;
  if (status != LUA_OK)
    script_take_error(lua, status, GCM_USAGE, &recording->error);
  lua_pop(lua, 1);
  if (source->state)
    ((Reading *)source->state)->running = false;
  return !error_failed(&recording->error);
}

static Reading *enter(lua_State *lua) {
  Reading *reading = lua_touserdata(lua, SELF);
  reading->running = true;
  reading->lua = lua;
  return reading;
}

static void close_text(Source *source) {
  Reading *reading = source->state;
  if (!reading)
    return;
  parsing_close(&reading->parsing);
  array_free(&reading->requests);
  array_free(&reading->passed);
  array_free(&reading->schemas);
  source->state = NULL;
  lua_pushnil(source->recording->interpreter);
  lua_rawsetp(source->recording->interpreter, LUA_REGISTRYINDEX, source);
}

static int detect_step(lua_State *lua) {
  Source *source = lua_touserdata(lua, 1);
  lua_settop(lua, 0);
  Reading *reading = reading_new(lua, source);
  lua_pushvalue(lua, SELF);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, source);
  source->state = reading;
  reading->is_known = reading_detect(lua, reading);
  keywords_free(&reading->parsing.keywords);
  return 0;
}

static bool detect_text(Source *source, const uint8_t *head, size_t size) {
  if (!source->recording->interpreter || !lines_look_like_text(head, size))
    return false;
  if (run(source, detect_step) && ((Reading *)source->state)->is_known)
    return true;
  close_text(source);
  return false;
}

/* The next three make a LineParser of a format in Lua. They run inside read_step, with `s` at SELF
 * and the handlers on top of the stack. A rule is the index of a request. */
static bool choose_lines(void *state) {
  Reading *reading = state;
  lua_State *lua = reading->lua;
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  bool done = true;
  for (size_t index = 0; done && index < reading->requests.count; index++) {
    const Request *request = &reading->requests.items[index];
    if (request->only_for && !reading_wants(reading, request->only_for))
      continue;
    done = request->text ? parsing_ask(&reading->parsing, request->text, (int)index)
                         : reading_add_lines(lua, -1, &reading->parsing.keywords, (int)index);
  }
  lua_pop(lua, 1);
  return done;
}

static bool call_handler(void *state, const Line *line, int rule, size_t at) {
  Reading *reading = state;
  lua_State *lua = reading->lua;
  if (reading->requests.items[rule].is_passed) {
    reading->passed.count = 0;
    return bytes_append(&reading->passed, line->text, line->size);
  }
  lua_rawgeti(lua, -1, rule + 1);
  lua_pushlstring(lua, line->text, line->size);
  lua_pushinteger(lua, (lua_Integer)at + 1);
  lua_call(lua, 2, 0);
  return true;
}

static bool call_callbacks(void *state, bool is_final) {
  lua_State *lua = ((Reading *)state)->lua;
  lua_getiuservalue(lua, SELF, is_final ? READING_ON_FINISH : READING_ON_IDLE);
  for (int index = 1; lua_rawgeti(lua, -1, index) == LUA_TFUNCTION; index++)
    lua_call(lua, 0, 0);
  lua_pop(lua, 2);
  return true;
}

/* With the format on top of the stack. */
static void build_in_lua(lua_State *lua, Reading *reading) {
  lua_getfield(lua, -1, "single_lines");
  reading->parser = (LineParser){.single_lines = lua_toboolean(lua, -1),
                                 .choose = choose_lines,
                                 .read = call_handler,
                                 .flush = call_callbacks};
  reading->parsing.parser = &reading->parser;
  reading->parsing.state = reading;
  lua_getfield(lua, -2, "build");
  lua_pushvalue(lua, SELF);
  lua_getiuservalue(lua, SELF, READING_DETECTED);
  lua_call(lua, 2, 0);
}

static void build_in_c(lua_State *lua, Reading *reading) {
  Parsing *parsing = &reading->parsing;
  Line first = {0};
  lua_getiuservalue(lua, SELF, READING_DETECTED);
  first.text = lua_tolstring(lua, -1, &first.size);
  parsing->parser = parser_named(parsing->source->kind);
  if (!first.text || !parsing->parser)
    script_error(lua, "the source %s has no function", parsing->source->kind);
  else
    parsing->state = parsing->parser->open(parsing, &first);
  reading_ensure(lua, reading, parsing->state);
}

static int build_step(lua_State *lua) {
  static const char *const ranks[] = {"none", "probes", "log", "trace", NULL};
  enum { FORMAT = SELF + 1 };
  Reading *reading = enter(lua);
  Source *source = reading->parsing.source;
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  lua_getfield(lua, FORMAT, "name");
  source->kind = intern_string(&source->recording->strings, lua_tostring(lua, -1));
  reading_ensure(lua, reading, source->kind);
  lua_getfield(lua, FORMAT, "rank");
  source->rank = (SourceRank)luaL_checkoption(lua, -1, "log", ranks);
  bool is_in_c = lua_getfield(lua, FORMAT, "parser") != LUA_TNIL;
  lua_settop(lua, FORMAT);
  if (is_in_c)
    build_in_c(lua, reading);
  else
    build_in_lua(lua, reading);
  reading->built = true;
  return 0;
}

static bool open_text(Source *source) {
  return run(source, build_step);
}

static int read_step(lua_State *lua) {
  Reading *reading = enter(lua);
  lua_getiuservalue(lua, SELF, READING_HANDLERS);
  reading_ensure(lua, reading, parsing_read(&reading->parsing));
  return 0;
}

static bool read_batch(Source *source) {
  return run(source, read_step);
}

static SourceStep next_event(Source *source, Event *event) {
  return parsing_next(&((Reading *)source->state)->parsing, read_batch, event);
}

const SourceFormat text_format = {
    .kind = "text",
    .detect = detect_text,
    .open = open_text,
    .next = next_event,
    .close = close_text,
};
