#include "bindings/common/utf16.h"

#include <lauxlib.h>

#include "base/utf8.h"

/* (little-endian UTF-16) -> UTF-8 */
static int to_utf8(lua_State *lua) {
  size_t size;
  const char *data = luaL_checklstring(lua, 1, &size);
  luaL_Buffer buffer;
  char *text = luaL_buffinitsize(lua, &buffer, 3 * (size / 2));
  size_t length;
  if (!utf8_from_utf16((const uint8_t *)data, size / 2, false, text, &length))
    return luaL_error(lua, "%s", UTF16_UNAVAILABLE);
  luaL_pushresultsize(&buffer, length);
  return 1;
}

int luaopen_gcm_utf16(lua_State *lua) {
  static const luaL_Reg functions[] = {{"to_utf8", to_utf8}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
