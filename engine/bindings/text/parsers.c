/* gcm.native.parsers: the formats that are written in C, as options for gcm.source. A file in
 * lua/gcm/sources/ gives each its turn among the others, and lets a user replace it by name. */
#include "bindings/text/parsers.h"

#include <string.h>

#include "sources/jvmlog/jvmlog.h"
#include "sources/text/parser.h"

static const LineParser *const PARSERS[] = {&jvm_unified_parser, &jvm_legacy_parser, NULL};

static Line line_argument(lua_State *lua) {
  Line line = {0};
  line.text = luaL_checklstring(lua, 1, &line.size);
  return line;
}

/* (line) -> the line, or nothing */
static int detect(lua_State *lua) {
  const LineParser *parser = lua_touserdata(lua, lua_upvalueindex(1));
  Line line = line_argument(lua);
  lua_settop(lua, 1);
  return parser->detect(&line) ? 1 : 0;
}

/* (line) -> its position, or nothing */
static int order(lua_State *lua) {
  const LineParser *parser = lua_touserdata(lua, lua_upvalueindex(1));
  Line line = line_argument(lua);
  double position;
  if (!parser->order(&line, &position))
    return 0;
  lua_pushnumber(lua, position);
  return 1;
}

static void set_method(lua_State *lua, const LineParser *parser, const char *name,
                       lua_CFunction method) {
  lua_pushlightuserdata(lua, (void *)parser);
  lua_pushcclosure(lua, method, 1);
  lua_setfield(lua, -2, name);
}

static void push_options(lua_State *lua, const LineParser *parser) {
  lua_createtable(lua, 0, 3);
  set_method(lua, parser, "detect", detect);
  set_method(lua, parser, "order", order);
  lua_newtable(lua);
  for (int index = 0; parser->keywords[index]; index++) {
    lua_pushstring(lua, parser->keywords[index]);
    lua_rawseti(lua, -2, index + 1);
  }
  lua_setfield(lua, -2, "lines");
}

const LineParser *parser_named(const char *name) {
  for (const LineParser *const *parser = PARSERS; *parser; parser++)
    if (strcmp((*parser)->name, name) == 0)
      return *parser;
  return NULL;
}

int luaopen_gcm_native_parsers(lua_State *lua) {
  lua_newtable(lua);
  for (const LineParser *const *parser = PARSERS; *parser; parser++) {
    push_options(lua, *parser);
    lua_setfield(lua, -2, (*parser)->name);
  }
  return 1;
}
