#include "bindings/system/counters.h"

#include <lauxlib.h>
#include <string.h>

#include "bindings/system/attr.h"
#include "bindings/system/modules.h"

#define METER "gcm.Meter"

/* No PMU has this many counters. */
enum { GROUP_LIMIT = 64 };

static const char *const usage_names[USAGE_FIELDS] = {"cpu_time",     "user_time",    "system_time",
                                                      "minor_faults", "major_faults", "switches"};

Meter *counters_check_meter(lua_State *lua, int index) {
  return luaL_checkudata(lua, index, METER);
}

/* meter:add(events) gives the slot of the first event, or nil, an errno and the refused one. */
static int add(lua_State *lua) {
  Meter *meter = counters_check_meter(lua, 1);
  size_t count = (size_t)luaL_len(lua, 2);
  luaL_argcheck(lua, count > 0 && count <= GROUP_LIMIT, 2, "a group holds 1 to 64 counters");
  struct perf_event_attr attrs[GROUP_LIMIT];
  for (size_t i = 0; i < count; i++) {
    lua_geti(lua, 2, (lua_Integer)i + 1);
    attrs[i] = attr_from_lua(lua, -1);
    lua_pop(lua, 1);
  }
  EventRefusal refusal;
  if (meter_add(meter, attrs, count, &refusal)) {
    lua_pushinteger(lua, (lua_Integer)(meter->at_start.count - count) + 1);
    return 1;
  }
  lua_pushnil(lua);
  lua_pushinteger(lua, refusal.code);
  lua_pushinteger(lua, (lua_Integer)refusal.index + 1);
  return 3;
}

static int read_usage(lua_State *lua) {
  counters_check_meter(lua, 1)->reads_usage = true;
  return 0;
}

/* meter:follow(tid) follows a thread of another process; without one, the calling thread. */
static int follow(lua_State *lua) {
  Meter *meter = counters_check_meter(lua, 1);
  meter->subject = (pid_t)luaL_optinteger(lua, 2, 0);
  meter->allocated = meter->subject ? NULL : allocation_counter();
  return 0;
}

static int is_running(lua_State *lua) {
  lua_pushboolean(lua, counters_check_meter(lua, 1)->running);
  return 1;
}

static int count_measurements(lua_State *lua) {
  lua_pushinteger(lua, (lua_Integer)counters_check_meter(lua, 1)->measurements.count);
  return 1;
}

static size_t check_position(lua_State *lua, int index, size_t count) {
  size_t position = (size_t)luaL_checkinteger(lua, index) - 1;
  luaL_argcheck(lua, position < count, index, "out of range");
  return position;
}

/* meter:measurement(n) gives its start, end, operations and, if they were counted, bytes. */
static int get_measurement(lua_State *lua) {
  Meter *meter = counters_check_meter(lua, 1);
  const Measurement *measurement =
      &meter->measurements.items[check_position(lua, 2, meter->measurements.count)];
  lua_pushinteger(lua, measurement->start);
  lua_pushinteger(lua, measurement->end);
  lua_pushinteger(lua, measurement->ops);
  if (!meter->allocated)
    return 3;
  lua_pushinteger(lua, measurement->allocated);
  return 4;
}

/* meter:reading(n, slot) gives what was counted in a measurement, and the ns enabled and running.
 */
static int get_reading(lua_State *lua) {
  Meter *meter = counters_check_meter(lua, 1);
  size_t first = check_position(lua, 2, meter->measurements.count) * meter->at_start.count;
  EventReading reading =
      meter->readings.items[first + check_position(lua, 3, meter->at_start.count)];
  lua_pushinteger(lua, (lua_Integer)reading.value);
  lua_pushinteger(lua, (lua_Integer)reading.enabled);
  lua_pushinteger(lua, (lua_Integer)reading.running);
  return 3;
}

/* meter:usage(n, name) */
static int get_usage(lua_State *lua) {
  Meter *meter = counters_check_meter(lua, 1);
  const Measurement *measurement =
      &meter->measurements.items[check_position(lua, 2, meter->measurements.count)];
  const char *name = luaL_checkstring(lua, 3);
  for (int field = 0; field < USAGE_FIELDS; field++) {
    if (strcmp(name, usage_names[field]) == 0) {
      lua_pushinteger(lua, measurement->usage[field]);
      return 1;
    }
  }
  return luaL_argerror(lua, 3, "not a field of the usage");
}

static int forget_measurements(lua_State *lua) {
  Meter *meter = counters_check_meter(lua, 1);
  meter->measurements.count = meter->readings.count = 0;
  return 0;
}

static int close_meter(lua_State *lua) {
  meter_free(counters_check_meter(lua, 1));
  return 0;
}

void counters_define_meter(lua_State *lua) {
  static const luaL_Reg methods[] = {{"add", add},
                                     {"follow", follow},
                                     {"read_usage", read_usage},
                                     {"measurements", count_measurements},
                                     {"running", is_running},
                                     {"measurement", get_measurement},
                                     {"reading", get_reading},
                                     {"usage", get_usage},
                                     {"forget", forget_measurements},
                                     {NULL, NULL}};
  define_handle(lua, METER, methods, close_meter);
}

int counters_new_meter(lua_State *lua) {
  pid_t command = (pid_t)luaL_optinteger(lua, 1, 0);
  *(Meter *)lua_newuserdatauv(lua, sizeof(Meter), 0) = (Meter){.command = command};
  luaL_setmetatable(lua, METER);
  return 1;
}
