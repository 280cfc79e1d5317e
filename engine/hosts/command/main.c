/* The command is lua/gcm/cli, run in a Lua state of its own as a host like any other. */
#include <lualib.h>
#include <signal.h>
#include <stdio.h>

#include "bindings/common/heap.h"
#include "bindings/common/modules.h"
#include "hosts/command/system.h"
#include "hosts/lua/core.h"

static int run_command(lua_State *lua) {
  static const luaL_Reg natives[] = {{"gcm.system", luaopen_gcm_system}, {NULL, NULL}};
  char **arguments = lua_touserdata(lua, 1);
  void *heap;
  lua_getallocf(lua, &heap);
  script_heap_watch(heap, lua);
  luaL_openlibs(lua);
  modules_install(lua, natives);
  luaL_requiref(lua, "gcm.core", luaopen_gcm_core, 0);
  lua_getglobal(lua, "require");
  lua_pushliteral(lua, "gcm.cli");
  lua_call(lua, 1, 1);
  lua_newtable(lua);
  for (int i = 1; arguments[0] && arguments[i]; i++) {
    lua_pushstring(lua, arguments[i]);
    lua_rawseti(lua, -2, i);
  }
  lua_call(lua, 1, 1);
  return 1;
}

static void carry_on(int number) {
  (void)number;
}

int main(int count, char **arguments) {
  (void)count;
  /* A closed pipe and a file-size limit become write errors. Unlike SIG_IGN, a handler is not
   * inherited by the commands that gcm runs. */
  signal(SIGPIPE, carry_on);
  signal(SIGXFSZ, carry_on);
  ScriptHeap heap = {0};
  lua_State *lua = lua_newstate(script_heap_allocate, &heap);
  if (!lua) {
    fputs("gcm: out of memory\n", stderr);
    return GCM_BAD_INPUT;
  }
  lua_pushcfunction(lua, run_command);
  lua_pushlightuserdata(lua, arguments);
  int status = GCM_USAGE;
  if (lua_pcall(lua, 1, 1, 0) == LUA_OK)
    status = (int)lua_tointeger(lua, -1);
  else
    fprintf(stderr, "gcm: %s\n", lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "unknown error");
  script_heap_close(&heap, lua);
  return status;
}
