/* gcm.native.rings: sampling events and their ring buffers, for lua/gcm/record/. */
#include <lauxlib.h>
#include <time.h>

#include "bindings/common/record.h"
#include "bindings/system/attr.h"
#include "bindings/system/modules.h"
#include "os/rings.h"

#define RINGS_TYPE "gcm.Rings"

typedef struct RingsHandle {
  Rings *rings;
  Bytes records;
} RingsHandle;

/* From the gcm.SampledEvent on top of the stack. */
static struct perf_event_attr sampling_attr(lua_State *lua) {
  struct perf_event_attr attr = attr_from_lua(lua, -1);
  lua_getfield(lua, -1, "period");
  attr.sample_period = (uint64_t)lua_tointeger(lua, -1);
  lua_pop(lua, 1);
  /* Not PERF_SAMPLE_PERIOD: with it the kernel samples every software event, whatever the period.
   */
  attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     PERF_SAMPLE_CPU;
  if (attr.type == PERF_TYPE_TRACEPOINT)
    attr.sample_type |= PERF_SAMPLE_RAW;
  attr.exclude_callchain_user = record_flag(lua, -1, "kernel_stacks");
  if (record_flag(lua, -1, "stacks") || attr.exclude_callchain_user)
    attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
  attr.exclude_callchain_kernel = attr.exclude_kernel;
  attr.sample_id_all = attr.disabled = attr.use_clockid = true;
  attr.clockid = CLOCK_MONOTONIC;
  attr.inherit = record_flag(lua, -1, "inherit");
  attr.enable_on_exec = record_flag(lua, -1, "on_exec");
  attr.context_switch = record_flag(lua, -1, "switches");
  attr.task = attr.comm = attr.comm_exec = record_flag(lua, -1, "tasks");
  attr.mmap = attr.mmap2 = record_flag(lua, -1, "mappings");
  return attr;
}

/* These three leave the memory on the stack. */
static struct perf_event_attr *read_attrs(lua_State *lua, int index, size_t count) {
  struct perf_event_attr *attrs = lua_newuserdatauv(lua, count * sizeof *attrs, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(lua, index, (lua_Integer)i + 1);
    attrs[i] = sampling_attr(lua);
    lua_pop(lua, 1);
  }
  return attrs;
}

static const char **read_filters(lua_State *lua, int index, size_t count) {
  const char **filters = lua_newuserdatauv(lua, count * sizeof *filters, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(lua, index, (lua_Integer)i + 1);
    filters[i] = lua_getfield(lua, -1, "filter") == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
    lua_pop(lua, 2);
  }
  return filters;
}

static const pid_t *read_tids(lua_State *lua, int index, size_t count) {
  pid_t *tids = lua_newuserdatauv(lua, count * sizeof *tids, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(lua, index, (lua_Integer)i + 1);
    tids[i] = (pid_t)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
  }
  return tids;
}

static int open_rings(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  luaL_checktype(lua, 2, LUA_TTABLE);
  RingPlan plan = {
      .count = lua_rawlen(lua, 1),
      .target = {.tid_count = lua_rawlen(lua, 2), .cpus = luaL_optstring(lua, 3, NULL)},
      .first_id = (uint64_t)luaL_checkinteger(lua, 4),
      .pages = (int)luaL_checkinteger(lua, 5),
  };
  plan.attrs = read_attrs(lua, 1, plan.count);
  plan.filters = read_filters(lua, 1, plan.count);
  plan.target.tids = read_tids(lua, 2, plan.target.tid_count);

  RingsHandle *handle = lua_newuserdatauv(lua, sizeof *handle, 0);
  *handle = (RingsHandle){0};
  luaL_setmetatable(lua, RINGS_TYPE);
  EventRefusal refusal;
  handle->rings = rings_open(&plan, &refusal);
  if (handle->rings)
    return 1;
  lua_pushnil(lua);
  lua_pushinteger(lua, refusal.code);
  lua_pushinteger(lua, (lua_Integer)refusal.index + 1);
  return 3;
}

static int encode_attr(lua_State *lua) {
  lua_settop(lua, 1);
  struct perf_event_attr attr = sampling_attr(lua);
  lua_pushlstring(lua, (const char *)&attr, sizeof attr);
  return 1;
}

static RingsHandle *open_handle(lua_State *lua) {
  RingsHandle *handle = luaL_checkudata(lua, 1, RINGS_TYPE);
  luaL_argcheck(lua, handle->rings, 1, "closed");
  return handle;
}

static int enable(lua_State *lua) {
  rings_enable(open_handle(lua)->rings, lua_toboolean(lua, 2));
  return 0;
}

static int drain(lua_State *lua) {
  RingsHandle *handle = open_handle(lua);
  size_t fullest;
  handle->records.count = 0;
  if (!rings_drain(handle->rings, &handle->records, &fullest))
    return luaL_error(lua, "%s", "not enough memory");
  lua_pushlstring(lua, (const char *)handle->records.items, handle->records.count);
  lua_pushinteger(lua, (lua_Integer)fullest);
  return 2;
}

static int lost(lua_State *lua) {
  lua_pushinteger(lua, (lua_Integer)rings_lost(open_handle(lua)->rings));
  return 1;
}

static int time_running(lua_State *lua) {
  size_t index = (size_t)luaL_checkinteger(lua, 2) - 1;
  lua_pushinteger(lua, (lua_Integer)rings_time_running(open_handle(lua)->rings, index));
  return 1;
}

static int close_rings(lua_State *lua) {
  RingsHandle *handle = luaL_checkudata(lua, 1, RINGS_TYPE);
  rings_close(handle->rings);
  handle->rings = NULL;
  array_free(&handle->records);
  return 0;
}

int luaopen_gcm_native_rings(lua_State *lua) {
  static const luaL_Reg methods[] = {{"enable", enable},
                                     {"drain", drain},
                                     {"lost", lost},
                                     {"time_running", time_running},
                                     {NULL, NULL}};
  static const luaL_Reg functions[] = {{"open", open_rings}, {"attr", encode_attr}, {NULL, NULL}};
  define_handle(lua, RINGS_TYPE, methods, close_rings);
  luaL_newlib(lua, functions);
  return 1;
}
