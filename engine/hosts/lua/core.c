#include "hosts/lua/core.h"

#include "bindings/common/items.h"
#include "bindings/common/json.h"
#include "bindings/common/modules.h"
#include "bindings/common/nearest.h"
#include "bindings/common/utf16.h"
#include "bindings/system/modules.h"

static const char NAME[] = "gcm.engine";

HostEngine *host_engine(lua_State *lua) {
  HostEngine *host = luaL_checkudata(lua, 1, NAME);
  luaL_argcheck(lua, host->engine, 1, "the engine is closed");
  host->lua = lua;
  return host;
}

int host_outcome(lua_State *lua, const HostEngine *host, gcm_status status) {
  if (status == GCM_OK) {
    lua_pushboolean(lua, true);
    return 1;
  }
  lua_pushnil(lua);
  lua_pushstring(lua, gcm_error(host->engine));
  lua_pushinteger(lua, status);
  return 3;
}

const char **host_texts(lua_State *lua, int index, size_t *count) {
  luaL_checktype(lua, index, LUA_TTABLE);
  *count = lua_rawlen(lua, index);
  const char **texts = lua_newuserdatauv(lua, (*count + 1) * sizeof *texts, 0);
  for (size_t i = 0; i < *count; i++, lua_pop(lua, 1)) {
    luaL_argcheck(lua, lua_rawgeti(lua, index, (lua_Integer)i + 1) == LUA_TSTRING, index,
                  "a list of strings expected");
    texts[i] = lua_tostring(lua, -1);
  }
  texts[*count] = NULL;
  return texts;
}

static int configure(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  const char *value = luaL_optstring(lua, 3, NULL);
  return host_outcome(lua, host, gcm_configure(host->engine, luaL_checkstring(lua, 2), value));
}

static int load(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  const char *name = luaL_checkstring(lua, 2);
  const char *text = luaL_optstring(lua, 3, NULL);
  return host_outcome(
      lua, host, text ? gcm_load_text(host->engine, name, text) : gcm_load(host->engine, name));
}

static int merge(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  const char *name = luaL_checkstring(lua, 2);
  return host_outcome(lua, host, gcm_merge(host->engine, name, luaL_checkstring(lua, 3)));
}

static int check(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  return host_outcome(lua, host, gcm_check(host->result, luaL_checkstring(lua, 2)));
}

static int read_with(lua_State *lua, gcm_status (*read)(gcm *, const char *const *, size_t)) {
  HostEngine *host = host_engine(lua);
  size_t count;
  const char **traces = host_texts(lua, 2, &count);
  return host_outcome(lua, host, read(host->engine, traces, count));
}

static int read_joined(lua_State *lua) {
  return read_with(lua, gcm_read_joined);
}

static int read_each(lua_State *lua) {
  return read_with(lua, gcm_read_each);
}

static int follow(lua_State *lua) {
  static const char *const NAMES[] = {"waiting", "growing", "ended"};
  HostEngine *host = host_engine(lua);
  gcm_growth growth;
  gcm_status status = gcm_follow(host->engine, luaL_optstring(lua, 2, NULL), &growth);
  if (status != GCM_OK)
    return host_outcome(lua, host, status);
  lua_pushstring(lua, NAMES[growth]);
  return 1;
}

typedef struct Items {
  gcm_item *items; /* NULL while they are counted */
  size_t count;
} Items;

static int collect(void *context, const gcm_item *item) {
  Items *list = context;
  if (list->items)
    list->items[list->count] = *item;
  list->count++;
  return 0;
}

static int push(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  const char *type = luaL_checkstring(lua, 2);
  luaL_checktype(lua, 3, LUA_TTABLE);
  Items list = {0};
  items_walk(lua, 3, NULL, collect, &list);
  list = (Items){lua_newuserdatauv(lua, list.count * sizeof(gcm_item), 0), 0};
  items_walk(lua, 3, NULL, collect, &list);
  /* Without the start and end of the table itself. */
  return host_outcome(lua, host, gcm_push(host->engine, type, list.items + 1, list.count - 2));
}

static int finish(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  return host_outcome(lua, host, gcm_finish(host->engine, &host->result));
}

static int status(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  return host_outcome(lua, host, gcm_result_status(host->result));
}

static int walk(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  HostSink sink = host_sink(lua, 2);
  return host_sink_outcome(&sink, host, gcm_result_walk(host->result, host_sink_item, &sink));
}

static int write_result(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  const char *format = luaL_checkstring(lua, 2);
  HostSink sink = host_sink(lua, 3);
  return host_sink_outcome(&sink, host,
                           gcm_result_write(host->result, format, host_sink_text, &sink));
}

static int query(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  const char *question = luaL_checkstring(lua, 2);
  HostSink sink = host_sink(lua, 4);
  size_t count;
  const char **arguments = host_texts(lua, 3, &count);
  return host_sink_outcome(
      &sink, host, gcm_query(host->engine, question, arguments, count, host_sink_item, &sink));
}

static int close_engine(lua_State *lua) {
  HostEngine *host = luaL_checkudata(lua, 1, NAME);
  gcm *engine = host->engine;
  *host = (HostEngine){.lua = lua};
  gcm_free(engine);
  return 0;
}

static bool has_option(lua_State *lua, const char *name) {
  return lua_getfield(lua, 1, name) != LUA_TNIL;
}

static int new_engine(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  gcm_options options = {.size = sizeof options};
  options.progress = has_option(lua, "progress") ? host_progress : NULL;
  options.print = has_option(lua, "print") ? host_print : NULL;
  options.memory_limit = has_option(lua, "memory_limit") ? (size_t)lua_tointeger(lua, -1) : 0;
  options.time_limit = has_option(lua, "time_limit") ? lua_tonumber(lua, -1) : 0;
  options.unrestricted = has_option(lua, "unrestricted") && lua_toboolean(lua, -1);
  if (has_option(lua, "exit_when_stuck") && lua_toboolean(lua, -1))
    options.stuck = host_exit;
  HostEngine *host = options.context = lua_newuserdatauv(lua, sizeof *host, 1);
  *host = (HostEngine){.lua = lua};
  lua_pushvalue(lua, 1);
  lua_setiuservalue(lua, -2, 1);
  luaL_setmetatable(lua, NAME);
  host->engine = gcm_new(&options);
  return host->engine ? 1 : luaL_error(lua, "%s", "not enough memory for an engine");
}

/* A recording is made in the host's own Lua state, where no limit on scripts applies. */
static const luaL_Reg SYSTEM_MODULES[] = {
    {"gcm.native.files", luaopen_gcm_native_files},
    {"gcm.native.nearest", luaopen_gcm_native_nearest},
    {"gcm.utf16", luaopen_gcm_utf16},
    {"gcm.native.pfm", luaopen_gcm_native_pfm},
    {"gcm.native.processes", luaopen_gcm_native_processes},
    {"gcm.native.rings", luaopen_gcm_native_rings},
    {"gcm.native.sockets", luaopen_gcm_native_sockets},
    {NULL, NULL},
};

int luaopen_gcm_core(lua_State *lua) {
  static const luaL_Reg methods[] = {{"configure", configure}, {"load", load},
                                     {"read", read_joined},    {"read_each", read_each},
                                     {"merge", merge},         {"check", check},
                                     {"follow", follow},       {"push", push},
                                     {"finish", finish},       {"status", status},
                                     {"walk", walk},           {"write", write_result},
                                     {"query", query},         {"measure", host_measure},
                                     {"count", host_count},    {"begin", host_begin},
                                     {"stop", host_stop},      {"__close", close_engine},
                                     {"__gc", close_engine},   {NULL, NULL}};
  modules_offer(lua, SYSTEM_MODULES);
  luaL_requiref(lua, "gcm.json", luaopen_gcm_json, false);
  luaL_newmetatable(lua, NAME);
  luaL_setfuncs(lua, methods, 0);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -2, "__index");
  lua_createtable(lua, 0, 2);
  lua_pushcfunction(lua, new_engine);
  lua_setfield(lua, -2, "new");
  lua_pushstring(lua, gcm_version());
  lua_setfield(lua, -2, "version");
  return 1;
}
