/* The methods of gcm.core that measure: a command, or a function of the host's own Lua state. */
#include <stdbool.h>

#include "hosts/lua/core.h"

/* Stands between a Lua state and its allocator while a function is measured. */
typedef struct Probe {
  lua_Alloc allocate;
  void *context;
  bool counting;
  lua_Integer bytes;
  lua_Integer collections;
} Probe;

static void *count_allocation(void *context, void *memory, size_t old_size, size_t size) {
  Probe *probe = context;
  void *moved = probe->allocate(probe->context, memory, old_size, size);
  size_t had = memory ? old_size : 0;
  if (moved && probe->counting && size > had)
    probe->bytes += (lua_Integer)(size - had);
  return moved;
}

/* Makes an object that nothing refers to, with the metatable on top of the stack. */
static void drop_sentinel(lua_State *lua) {
  lua_newuserdatauv(lua, 0, 0);
  lua_pushvalue(lua, -2);
  lua_setmetatable(lua, -2);
  lua_pop(lua, 1);
}

/* Every collection finalises one sentinel, which leaves another behind for the next. */
static int count_collection(lua_State *lua) {
  Probe *probe = lua_touserdata(lua, lua_upvalueindex(1));
  if (!probe->allocate)
    return 0;
  bool counting = probe->counting;
  probe->collections += counting;
  probe->counting = false;
  lua_getmetatable(lua, 1);
  drop_sentinel(lua);
  probe->counting = counting;
  return 0;
}

/* The probe stays on the stack, and its sentinels keep it alive for as long as they need it. */
static Probe *new_probe(lua_State *lua) {
  Probe *probe = lua_newuserdatauv(lua, sizeof *probe, 0);
  *probe = (Probe){0};
  probe->allocate = lua_getallocf(lua, &probe->context);
  lua_createtable(lua, 0, 1);
  lua_pushvalue(lua, -2);
  lua_pushcclosure(lua, count_collection, 1);
  lua_setfield(lua, -2, "__gc");
  drop_sentinel(lua);
  lua_pop(lua, 1);
  return probe;
}

static gcm_status push_usage(gcm *engine, const Probe *probe) {
  gcm_item fields[] = {
      {.name = "allocated", .kind = GCM_KIND_INTEGER, .integer = probe->bytes},
      {.name = "collections", .kind = GCM_KIND_INTEGER, .integer = probe->collections}};
  return gcm_push(engine, "lua.usage", fields, 2);
}

/* Leaves what the function raised on the stack, if it did. */
static gcm_status measure_once(lua_State *lua, gcm *engine, Probe *probe, lua_Integer ops,
                               lua_Integer calls, bool *raised) {
  gcm_status status = gcm_begin(engine);
  if (status != GCM_OK)
    return status;
  probe->bytes = probe->collections = 0;
  probe->counting = true;
  for (lua_Integer call = 0; call < calls && !*raised; call++) {
    lua_pushvalue(lua, 2);
    *raised = lua_pcall(lua, 0, 0, 0) != LUA_OK;
  }
  probe->counting = false;
  status = gcm_end(engine, ops);
  return status == GCM_OK ? push_usage(engine, probe) : status;
}

/* (function, iterations, ops, calls): each iteration is a region of so many calls, followed by a
 * lua.usage event. Nothing here allocates in the host's state between the first call and the last.
 */
int host_measure(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  lua_Integer iterations = luaL_checkinteger(lua, 3);
  lua_Integer ops = luaL_checkinteger(lua, 4);
  lua_Integer calls = luaL_optinteger(lua, 5, 1);
  Probe *probe = new_probe(lua);
  gcm_status status = GCM_OK;
  bool raised = false;
  lua_setallocf(lua, count_allocation, probe);
  for (lua_Integer i = 0; i < iterations && status == GCM_OK && !raised; i++)
    status = measure_once(lua, host->engine, probe, ops, calls, &raised);
  lua_setallocf(lua, probe->allocate, probe->context);
  probe->allocate = NULL;
  return raised ? lua_error(lua) : host_outcome(lua, host, status);
}

int host_begin(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  return host_outcome(lua, host, gcm_begin(host->engine));
}

/* (ops): gcm_end, whose name is a keyword in Lua. */
int host_stop(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  return host_outcome(lua, host, gcm_end(host->engine, luaL_checkinteger(lua, 2)));
}

/* (words, ops) */
int host_count(lua_State *lua) {
  HostEngine *host = host_engine(lua);
  lua_Integer ops = luaL_checkinteger(lua, 3);
  size_t count;
  return host_outcome(lua, host, gcm_count(host->engine, host_texts(lua, 2, &count), ops));
}
