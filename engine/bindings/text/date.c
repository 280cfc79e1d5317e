/* gcm.native.date: the text sources' ISO 8601 parser, for the engine's own Lua. */
#include "bindings/text/date.h"

#include "sources/text/scan.h"

/* (text) -> Unix ns, or nothing. A text without a zone is taken as UTC. */
static int parse(lua_State *lua) {
  size_t size;
  const char *text = luaL_checklstring(lua, 1, &size);
  Text cursor = text_over(text, size);
  int64_t time;
  if (!scan_date(&cursor, &time) || text_left(&cursor))
    return 0;
  lua_pushinteger(lua, time);
  return 1;
}

int luaopen_gcm_native_date(lua_State *lua) {
  static const luaL_Reg functions[] = {{"parse", parse}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
