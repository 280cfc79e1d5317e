#include <stdio.h>
#include <unistd.h>

#include "bindings/common/items.h"
#include "hosts/lua/core.h"

HostSink host_sink(lua_State *lua, int function) {
  luaL_checktype(lua, function, LUA_TFUNCTION);
  lua_pushnil(lua);
  lua_createtable(lua, 4, 0);
  lua_newtable(lua);
  lua_rawseti(lua, -2, 1);
  return (HostSink){lua, function, lua_gettop(lua), lua_gettop(lua) - 1};
}

int host_sink_outcome(const HostSink *sink, const HostEngine *host, gcm_status status) {
  if (lua_isnil(sink->lua, sink->failure))
    return host_outcome(sink->lua, host, status);
  lua_pushvalue(sink->lua, sink->failure);
  return lua_error(sink->lua);
}

/* (function, open tables, item) */
static int take_item(lua_State *lua) {
  items_add(lua, 2, lua_touserdata(lua, 3));
  if (lua_rawlen(lua, 2) > 1)
    return 0;
  lua_rawgeti(lua, 2, 1);
  lua_pushvalue(lua, 1);
  lua_rawgeti(lua, -2, 1);
  lua_pushnil(lua);
  lua_rawseti(lua, -4, 1);
  lua_call(lua, 1, 0);
  return 0;
}

int host_sink_item(void *context, const gcm_item *item) {
  const HostSink *sink = context;
  lua_State *lua = sink->lua;
  lua_pushcfunction(lua, take_item);
  lua_pushvalue(lua, sink->function);
  lua_pushvalue(lua, sink->open);
  lua_pushlightuserdata(lua, (void *)(uintptr_t)item);
  if (lua_pcall(lua, 3, 0, 0) == LUA_OK)
    return 0;
  lua_replace(lua, sink->failure);
  return 1;
}

int host_sink_text(void *sink, const char *text, size_t size) {
  return size &&
         host_sink_item(sink, &(gcm_item){.kind = GCM_KIND_TEXT, .text = text, .size = size});
}

typedef struct Notice {
  const char *option;
  const char *text;
  uint64_t first;
  uint64_t second;
} Notice;

/* (engine, notice) */
static int give_notice(lua_State *lua) {
  const Notice *notice = lua_touserdata(lua, 2);
  lua_getiuservalue(lua, 1, 1);
  lua_getfield(lua, -1, notice->option);
  if (notice->text)
    lua_pushlstring(lua, notice->text, notice->first);
  else
    lua_pushinteger(lua, (lua_Integer)notice->first);
  lua_pushinteger(lua, (lua_Integer)notice->second);
  lua_call(lua, 2, 1);
  return 1;
}

static int notify(const HostEngine *host, Notice notice) {
  lua_State *lua = host->lua;
  lua_pushcfunction(lua, give_notice);
  lua_pushvalue(lua, 1);
  lua_pushlightuserdata(lua, &notice);
  int stop = lua_pcall(lua, 2, 1, 0) == LUA_OK && lua_toboolean(lua, -1);
  lua_pop(lua, 1);
  return stop;
}

int host_progress(void *host, uint64_t done, uint64_t total) {
  return notify(host, (Notice){"progress", NULL, done, total});
}

int host_print(void *host, const char *text, size_t size) {
  return notify(host, (Notice){"print", text, size, 0});
}

void host_exit(void) {
  dprintf(STDERR_FILENO,
          "gcm: the time limit has passed, and a script is stuck in one call, such "
          "as a pattern match that backtracks; simplify it, or raise --time-limit\n");
  _exit(GCM_USAGE);
}
