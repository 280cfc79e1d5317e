/* The methods of `s`. */
#include <string.h>

#include "bindings/script/fields.h"
#include "bindings/text/reading.h"
#include "sources/text/scan.h"

static const char TYPE_NAME[] = "gcm.Source";

Reading *reading_running(lua_State *lua, Reading *reading) {
  if (!reading->running)
    script_error(lua, "a source can be used only while it is reading its file");
  return reading;
}

Reading *reading_check(lua_State *lua) {
  return reading_running(lua, luaL_checkudata(lua, 1, TYPE_NAME));
}

static Reading *check_building(lua_State *lua, const char *method) {
  Reading *reading = reading_check(lua);
  if (reading->built)
    script_error(lua, "s:%s belongs in the source's function, not in a handler", method);
  return reading;
}

void reading_ensure(lua_State *lua, const Reading *reading, bool done) {
  if (done)
    return;
  source_no_memory(reading->parsing.source);
  script_raise_recording_error(lua);
  __builtin_unreachable();
}

void reading_call_runtime(lua_State *lua, const char *name, int arguments, int results) {
  script_require(lua, "gcm.script.text_source");
  lua_getfield(lua, -1, name);
  lua_insert(lua, -arguments - 2);
  lua_pop(lua, 1);
  lua_call(lua, arguments, results);
}

bool reading_wants(const Reading *reading, const char *type) {
  for (size_t index = 0; index < reading->schemas.count; index++) {
    const Schema *schema = reading->schemas.items[index];
    if (schema->wanted && strcmp(schema->name, type) == 0)
      return true;
  }
  return false;
}

static const char *keep_text(lua_State *lua, const Reading *reading, int index) {
  if (lua_isnoneornil(lua, index))
    return NULL;
  const char *text =
      intern_string(&reading->parsing.source->recording->strings, luaL_checkstring(lua, index));
  reading_ensure(lua, reading, text);
  return text;
}

static int on(lua_State *lua) {
  Reading *reading = check_building(lua, "on");
  int handler = lua_isfunction(lua, 2) ? 2 : 3;
  luaL_checktype(lua, handler, LUA_TFUNCTION);
  Request request = {handler == 3 ? keep_text(lua, reading, 2) : NULL,
                     keep_text(lua, reading, handler + 1), false};
  reading_ensure(lua, reading, array_push(&reading->requests, request));
  lua_getiuservalue(lua, 1, READING_HANDLERS);
  lua_pushvalue(lua, handler);
  lua_rawseti(lua, -2, (lua_Integer)reading->requests.count);
  return 0;
}

static int pass(lua_State *lua) {
  Reading *reading = check_building(lua, "pass");
  luaL_checkstring(lua, 2);
  Request request = {.text = keep_text(lua, reading, 2), .is_passed = true};
  reading_ensure(lua, reading, array_push(&reading->requests, request));
  return 0;
}

static int passed(lua_State *lua) {
  Bytes *line = &reading_check(lua)->passed;
  if (line->count)
    lua_pushlstring(lua, (const char *)line->items, line->count);
  else
    lua_pushnil(lua);
  line->count = 0;
  return 1;
}

static int more(lua_State *lua) {
  Reading *reading = reading_check(lua);
  if (reading->parser.single_lines)
    return script_error(lua, "s:more cannot be used with the option single_lines");
  parsing_more(&reading->parsing);
  return 0;
}

static int add_callback(lua_State *lua, int list) {
  reading_check(lua);
  luaL_checktype(lua, 2, LUA_TFUNCTION);
  lua_getiuservalue(lua, 1, list);
  lua_pushvalue(lua, 2);
  lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
  return 0;
}

static int finish(lua_State *lua) {
  return add_callback(lua, READING_ON_FINISH);
}

static int idle(lua_State *lua) {
  return add_callback(lua, READING_ON_IDLE);
}

static int next_of_head(lua_State *lua) {
  Reading *reading = reading_running(lua, lua_touserdata(lua, lua_upvalueindex(1)));
  lua_Integer index = lua_tointeger(lua, lua_upvalueindex(2));
  Line line;
  bool has_line = !reading->built && parsing_head(&reading->parsing, (size_t)index, &line);
  reading_ensure(lua, reading, !error_failed(&reading->parsing.source->recording->error));
  if (!has_line)
    return 0;
  lua_pushinteger(lua, index + 1);
  lua_replace(lua, lua_upvalueindex(2));
  reading_push_line(lua, &line, false);
  return 1;
}

static int head(lua_State *lua) {
  check_building(lua, "head");
  lua_settop(lua, 1);
  lua_pushinteger(lua, 0);
  lua_pushcclosure(lua, next_of_head, 2);
  return 1;
}

static int describe_clock(lua_State *lua) {
  Reading *reading = check_building(lua, "clock");
  luaL_checktype(lua, 2, LUA_TTABLE);
  SourceClock *clock = &reading->parsing.source->clock;
  clock->to_monotonic = script_integer_field(lua, 2, "to_monotonic", NO_TIME);
  clock->to_unix = script_integer_field(lua, 2, "to_unix", NO_TIME);
  clock->unix_error = script_integer_field(lua, 2, "unix_error", 0);
  lua_getfield(lua, 2, "advice");
  clock->advice = keep_text(lua, reading, -1);
  return 0;
}

static int cover(lua_State *lua) {
  parsing_cover(&reading_check(lua)->parsing, luaL_optinteger(lua, 2, NO_TIME));
  return 0;
}

static int wants(lua_State *lua) {
  const Reading *reading = reading_check(lua);
  if (!reading->built)
    return script_error(lua, "s:wants is known only in handlers; give s:on the type instead");
  lua_pushboolean(lua, reading_wants(reading, luaL_checkstring(lua, 2)));
  return 1;
}

static Text text_argument(lua_State *lua) {
  size_t size;
  const char *text = luaL_optlstring(lua, 2, "", &size);
  return text_over(text, size);
}

static int push_if_whole(lua_State *lua, bool found, const Text *rest, int64_t value) {
  if (found && text_left(rest) == 0)
    lua_pushinteger(lua, value);
  else
    lua_pushnil(lua);
  return 1;
}

static int number(lua_State *lua) {
  Text text = text_argument(lua);
  int64_t scale = luaL_optinteger(lua, 3, 1), value = 0;
  luaL_argcheck(lua, scale > 0, 3, "the scale must be positive");
  bool is_negative = scan_word(&text, "-");
  bool found = scan_decimal(&text, scale, &value);
  return push_if_whole(lua, found, &text, is_negative ? -value : value);
}

static int date(lua_State *lua) {
  Text text = text_argument(lua);
  int64_t time = 0;
  bool found = scan_date(&text, &time);
  return push_if_whole(lua, found, &text, time);
}

static int current_line(lua_State *lua) {
  const Line *line = &reading_check(lua)->parsing.line;
  lua_pushinteger(lua, (lua_Integer)line->number);
  lua_pushboolean(lua, !line->unfinished);
  return 2;
}

static int unreadable(lua_State *lua) {
  Reading *reading = reading_check(lua);
  uint64_t line = (uint64_t)luaL_optinteger(lua, 2, (lua_Integer)reading->parsing.line.number);
  parsing_unreadable(&reading->parsing, line);
  return 0;
}

static int cut(lua_State *lua) {
  parsing_cut(&reading_check(lua)->parsing, luaL_checkstring(lua, 2));
  return 0;
}

static int lost(lua_State *lua) {
  Source *source = reading_check(lua)->parsing.source;
  lua_Integer count = luaL_checkinteger(lua, 2);
  if (count > 0)
    source->lost = (uint64_t)time_add((int64_t)source->lost, count);
  return 0;
}

static int warn(lua_State *lua) {
  source_warn(reading_check(lua)->parsing.source, "%s", luaL_checkstring(lua, 2));
  return 0;
}

static int fail(lua_State *lua) {
  const Reading *reading = reading_check(lua);
  Source at_line = *reading->parsing.source;
  at_line.path = reading->parsing.log.name;
  source_fail_at_line(&at_line, reading->parsing.line.number, "%s", luaL_checkstring(lua, 2));
  return script_raise_recording_error(lua);
}

Reading *reading_new(lua_State *lua, Source *source) {
  static const luaL_Reg methods[] = {
      {"event", reading_declare},
      {"emitter", reading_make_emitter},
      {"template", reading_compile_template},
      {"xml", reading_open_xml},
      {"on", on},
      {"pass", pass},
      {"passed", passed},
      {"more", more},
      {"finish", finish},
      {"idle", idle},
      {"head", head},
      {"clock", describe_clock},
      {"cover", cover},
      {"wants", wants},
      {"number", number},
      {"date", date},
      {"line", current_line},
      {"unreadable", unreadable},
      {"cut", cut},
      {"lost", lost},
      {"warn", warn},
      {"fail", fail},
      {NULL, NULL},
  };
  Reading *reading = lua_newuserdatauv(lua, sizeof *reading, READING_VALUES);
  *reading = (Reading){.parsing.source = source};
  if (luaL_getmetatable(lua, TYPE_NAME) == LUA_TNIL) {
    lua_pop(lua, 1);
    lua_createtable(lua, 0, 2);
    luaL_newlib(lua, methods);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, TYPE_NAME);
  }
  lua_setmetatable(lua, -2);
  for (int list = READING_HANDLERS; list <= READING_ON_FINISH; list++) {
    lua_newtable(lua);
    lua_setiuservalue(lua, -2, list);
  }
  return reading;
}
