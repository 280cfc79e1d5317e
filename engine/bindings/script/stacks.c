/* A stack reaches scripts as a light userdata: free to make, and equal when the stacks are. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bindings/script/script.h"
#include "symbols/symbols.h"

const Stack *script_to_stack(lua_State *lua, int index) {
  const Recording *recording = script_of(lua)->recording;
  const Stack *stack = lua_islightuserdata(lua, index) ? lua_touserdata(lua, index) : NULL;
  return recording && map_get(&recording->stacks.known, (uintptr_t)stack) ? stack : NULL;
}

static void push_frame_name(lua_State *lua, const Frame *frame) {
  Recording *recording = script_of(lua)->recording;
  const char *name = symbols_name(recording, frame);
  if (error_failed(&recording->error))
    script_raise_recording_error(lua);
  if (name) {
    lua_pushstring(lua, name);
    return;
  }
  char offset[24];
  snprintf(offset, sizeof offset, "0x%" PRIx64, frame->offset);
  const char *path = frame->module ? frame->module->path : NULL;
  const char *slash = path ? strrchr(path, '/') : NULL;
  lua_pushfstring(lua, "%s%s%s", slash ? slash + 1 : path ? path : "", path ? "+" : "", offset);
}

static int frames(lua_State *lua) {
  const Stack *stack = script_to_stack(lua, 1);
  if (!stack)
    return script_error(lua, "frames() needs a stack of this recording, as in e.stack:frames()");
  lua_createtable(lua, (int)stack->depth, 0);
  for (size_t i = 0; i < stack->depth; i++) {
    push_frame_name(lua, &stack->frames[i]);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  return 1;
}

void script_install_stacks(lua_State *lua) {
  static const luaL_Reg methods[] = {{"frames", frames}, {NULL, NULL}};
  lua_pushlightuserdata(lua, NULL);
  luaL_newmetatable(lua, "stack");
  luaL_newlib(lua, methods);
  lua_setfield(lua, -2, "__index");
  lua_pushliteral(lua, "stack");
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_pop(lua, 1);
}
