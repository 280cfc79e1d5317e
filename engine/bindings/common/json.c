#include "bindings/common/json.h"

#include <errno.h>
#include <jansson.h>
#include <lauxlib.h>

static void push_json(lua_State *lua, json_t *json) {
  luaL_checkstack(lua, 3, NULL);
  if (json_is_object(json)) {
    lua_createtable(lua, 0, (int)json_object_size(json));
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
      push_json(lua, json_object_iter_value(at));
      lua_setfield(lua, -2, json_object_iter_key(at));
    }
  } else if (json_is_array(json)) {
    lua_createtable(lua, (int)json_array_size(json), 0);
    for (size_t i = 0; i < json_array_size(json); i++) {
      push_json(lua, json_array_get(json, i));
      lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
  } else if (json_is_string(json)) {
    lua_pushlstring(lua, json_string_value(json), json_string_length(json));
  } else if (json_is_integer(json)) {
    lua_pushinteger(lua, json_integer_value(json));
  } else if (json_is_real(json)) {
    lua_pushnumber(lua, json_real_value(json));
  } else if (json_is_boolean(json)) {
    lua_pushboolean(lua, json_is_true(json));
  } else {
    lua_pushnil(lua);
  }
}

static int convert(lua_State *lua) {
  push_json(lua, lua_touserdata(lua, 1));
  return 1;
}

static int decode(lua_State *lua) {
  size_t size;
  const char *text = luaL_checklstring(lua, 1, &size);
  json_error_t error;
  errno = 0;
  json_t *json = json_loadb(text, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
  if (!json && errno == ENOMEM) {
    lua_pushliteral(lua, "not enough memory"); /* which Lua raises as its own memory error */
    return lua_error(lua);
  }
  if (!json) {
    lua_pushnil(lua);
    lua_pushfstring(lua, "at line %d, column %d: %s", error.line, error.column, error.text);
    return 2;
  }
  lua_pushcfunction(lua, convert);
  lua_pushlightuserdata(lua, json);
  int status = lua_pcall(lua, 1, 1, 0);
  json_decref(json);
  return status == LUA_OK ? 1 : lua_error(lua);
}

int luaopen_gcm_json(lua_State *lua) {
  static const luaL_Reg functions[] = {{"encode", json_encode}, {"decode", decode}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  lua_pushlightuserdata(lua, NULL);
  lua_setfield(lua, -2, "null");
  return 1;
}
