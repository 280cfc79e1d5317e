/* Finds what a script meant when it called a method or a field that is not there. This looks at the
 * failed call's frame, so calls that succeed pay nothing. */
#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "bindings/script/script.h"

enum { INHERITANCE_DEPTH = 8, FARTHEST = 3 };

/* Pops a value, and considers its functions and those that it inherits. */
static void consider_functions(lua_State *lua, Nearest *search) {
  for (int depth = 0; depth < INHERITANCE_DEPTH; depth++) {
    if (lua_istable(lua, -1))
      for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING && lua_isfunction(lua, -1))
          nearest_consider(search, lua_tostring(lua, -2));
    if (luaL_getmetafield(lua, -1, "__index") == LUA_TNIL)
      break;
    lua_remove(lua, -2);
  }
  lua_pop(lua, 1);
}

/* The object of a method call lies right after the nil that was found for the method. */
static void consider_methods(lua_State *lua, const lua_Debug *frame, Nearest *search) {
  bool follows_nil = false;
  const char *name;
  for (int slot = 1; (name = lua_getlocal(lua, frame, slot)); slot++) {
    bool is_object = follows_nil;
    follows_nil = *name == '(' && lua_isnil(lua, -1);
    if (is_object)
      consider_functions(lua, search);
    else
      lua_pop(lua, 1);
  }
}

/* The table that lacked a field is gone from the stack, so any that the function names may be it.
 */
static void consider_fields(lua_State *lua, lua_Debug *frame, Nearest *search) {
  for (int slot = 1; lua_getlocal(lua, frame, slot); slot++)
    consider_functions(lua, search);
  lua_getinfo(lua, "f", frame);
  for (int slot = 1; lua_getupvalue(lua, -1, slot); slot++)
    consider_functions(lua, search);
  lua_pop(lua, 1);
}

const char *script_meant_function(lua_State *lua, const char *message) {
  const char *call = strstr(message, "attempt to call a nil value (");
  char kind[8];
  char wanted[64];
  lua_Debug frame;
  if (!call || sscanf(strchr(call, '('), "(%7s '%63[^']", kind, wanted) != 2 ||
      !lua_getstack(lua, 1, &frame))
    return NULL;
  Nearest search = {.wanted = wanted};
  if (strcmp(kind, "method") == 0)
    consider_methods(lua, &frame, &search);
  else if (strcmp(kind, "field") == 0)
    consider_fields(lua, &frame, &search);
  bool is_near = search.distance <= FARTHEST && 2 * search.distance <= strlen(wanted);
  return search.best && is_near && strcmp(search.best, wanted) != 0 ? search.best : NULL;
}
