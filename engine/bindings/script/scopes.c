/* gcm.native.scopes: sets how adds are divided and filtered, and lists the scopes. */
#include "bindings/script/scopes.h"

#include <string.h>

#include "bindings/common/record.h"
#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "instruments/instrument.h"

Place script_place(Script *script) {
  if (script->at_given)
    return script->at;
  if (script->event)
    return place_of_event(script->recording, script->event);
  return (Place){script->recording->now, NO_ID, NO_ID};
}

/* ({process =, iteration =, window =, from =, to =, pids =}) */
static int divide(lua_State *lua) {
  Scopes *scopes = &script_recording(lua)->scopes;
  scopes->by_process = record_flag(lua, 1, "process");
  scopes->by_iteration = record_flag(lua, 1, "iteration");
  scopes->window = script_integer_field(lua, 1, "window", 0);
  scopes->from = script_integer_field(lua, 1, "from", INT64_MIN);
  scopes->to = script_integer_field(lua, 1, "to", INT64_MAX);
  lua_getfield(lua, 1, "pids");
  for (int i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++, lua_pop(lua, 1))
    if (!map_put(&scopes->only_pids, (uint32_t)lua_tointeger(lua, -1), PID_ASKED))
      return script_raise_no_memory(lua);
  scopes->plain = !scopes->by_process && !scopes->by_iteration && !scopes->window &&
                  scopes->from == INT64_MIN && scopes->to == INT64_MAX && !scopes->only_pids.count;
  return 0;
}

/* (start, duration, pid, tid), in the order of their starts */
static int add_iteration(lua_State *lua) {
  Iteration iteration = {.start = luaL_checkinteger(lua, 1),
                         .pid = (int32_t)luaL_optinteger(lua, 3, NO_ID),
                         .tid = (int32_t)luaL_optinteger(lua, 4, NO_ID)};
  iteration.end = time_add(iteration.start, luaL_checkinteger(lua, 2));
  /* Even an empty iteration holds its own marker. */
  if (iteration.end <= iteration.start)
    iteration.end = time_add(iteration.start, 1);
  return scopes_add_iteration(&script_recording(lua)->scopes, iteration)
             ? 0
             : script_raise_no_memory(lua);
}

static void include(lua_State *lua, int64_t window, int32_t iteration) {
  ScopeId id;
  if (!scopes_identify(script_recording(lua), (ScopeKey){window, iteration, NO_ID}, &id))
    script_raise_recording_error(lua);
}

/* (first, last): makes these windows scopes, even if nothing was added to them. */
static int include_windows(lua_State *lua) {
  int64_t last = luaL_checkinteger(lua, 2);
  for (int64_t window = luaL_checkinteger(lua, 1); window <= last; window++)
    include(lua, window, -1);
  return 0;
}

/* (start, stop): the same for the iterations that touch this time. */
static int include_iterations(lua_State *lua) {
  const Scopes *scopes = &script_recording(lua)->scopes;
  int64_t start = luaL_checkinteger(lua, 1);
  int64_t stop = luaL_checkinteger(lua, 2);
  for (size_t i = 0; i < scopes->iterations.count; i++)
    if (scopes->iterations.items[i].start <= stop && scopes->iterations.items[i].end >= start)
      include(lua, -1, (int32_t)i);
  return 0;
}

/* -> the number of scopes, whether an add had no place */
static int sort(lua_State *lua) {
  Scopes *scopes = &script_recording(lua)->scopes;
  if (!scopes_sort(scopes))
    return script_raise_no_memory(lua);
  lua_pushinteger(lua, (lua_Integer)scopes->order.count);
  lua_pushboolean(lua, scopes->met_unplaced);
  return 2;
}

static void push_unless(lua_State *lua, int64_t value, int64_t absent) {
  script_push_value(lua, value == absent ? value_nil() : value_integer(value));
}

/* (place in the sorted order) -> id, window, the iteration's place, pid, comm */
static int key_at(lua_State *lua) {
  const Recording *recording = script_recording(lua);
  size_t place = (size_t)luaL_checkinteger(lua, 1) - 1;
  luaL_argcheck(lua, place < recording->scopes.order.count, 1, "no such scope");
  ScopeId id = recording->scopes.order.items[place];
  ScopeKey key = recording->scopes.keys.items[id - 1];
  const ThreadInfo *main = key.pid == NO_ID ? NULL : threads_find(&recording->threads, key.pid);
  lua_pushinteger(lua, id);
  push_unless(lua, key.window, -1);
  push_unless(lua, (int64_t)key.iteration + 1, 0);
  push_unless(lua, key.pid, NO_ID);
  lua_pushstring(lua, main ? main->comm : NULL);
  return 5;
}

/* (pid) -> whether anything was added for that process of --pid */
static int has_counted(lua_State *lua) {
  const Map *pids = &script_recording(lua)->scopes.only_pids;
  lua_pushboolean(lua, map_get(pids, (uint32_t)luaL_checkinteger(lua, 1)) == PID_MET);
  return 1;
}

static void check_place(lua_State *lua, int index) {
  luaL_checktype(lua, index, LUA_TTABLE);
  for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
    const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
    if (strcmp(key, "time") != 0 && strcmp(key, "tid") != 0 && strcmp(key, "pid") != 0)
      script_error(lua, "m:at takes only pid, tid and time, as in m:at{tid = e.args.pid}");
  }
}

/* m:at{pid =, tid =, time =} -> whether places matter */
static int at(lua_State *lua) {
  Script *script = script_of(lua);
  const Recording *recording = script_recording(lua);
  check_place(lua, 2);
  lua_pushboolean(lua, !recording->scopes.plain);
  if (recording->scopes.plain)
    return 1;
  Place place = script_place(script);
  int32_t tid = (int32_t)script_integer_field(lua, 2, "tid", place.tid);
  if (tid != place.tid) {
    const ThreadInfo *thread = threads_find(&recording->threads, tid);
    place.pid = thread ? thread->pid : NO_ID;
  }
  script->at = (Place){script_integer_field(lua, 2, "time", place.time),
                       (int32_t)script_integer_field(lua, 2, "pid", place.pid), tid};
  script->at_given = true;
  return 1;
}

/* (id or nil): sends every add to one scope alone, or books them by their place again. */
static int confine(lua_State *lua) {
  Script *script = script_of(lua);
  script->finishing = !lua_isnoneornil(lua, 1);
  script->finishing_scope = (ScopeId)lua_tointeger(lua, 1);
  script->at_given = false;
  return 0;
}

Booking script_booking(lua_State *lua) {
  Script *script = script_of(lua);
  Recording *recording = script_recording(lua);
  Booking booking = {.included = true};
  if (!script->finishing && !recording->scopes.plain &&
      !scopes_locate(recording, script_place(script), &booking))
    script_raise_recording_error(lua);
  return booking;
}

/* -> the scopes that an add would go to now: none, one or two */
static int current(lua_State *lua) {
  const Script *script = script_of(lua);
  Booking booking = script_booking(lua);
  lua_pushinteger(lua, script->finishing ? script->finishing_scope : SCOPE_TOTAL);
  if (booking.scope)
    lua_pushinteger(lua, booking.scope);
  return !booking.included ? 0 : booking.scope ? 2 : 1;
}

/* m:starts() -> where the total starts, and the scope that an add would go to now, if any */
static int starts(lua_State *lua) {
  Booking booking = script_booking(lua);
  lua_pushinteger(lua, scopes_start(script_recording(lua), SCOPE_TOTAL));
  if (booking.scope)
    lua_pushinteger(lua, scopes_start(script_recording(lua), booking.scope));
  return booking.scope ? 2 : 1;
}

int luaopen_gcm_native_scopes(lua_State *lua) {
  static const luaL_Reg functions[] = {{"divide", divide},
                                       {"add_iteration", add_iteration},
                                       {"include_windows", include_windows},
                                       {"include_iterations", include_iterations},
                                       {"sort", sort},
                                       {"key_at", key_at},
                                       {"at", at},
                                       {"confine", confine},
                                       {"current", current},
                                       {"starts", starts},
                                       {"has_counted", has_counted},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
