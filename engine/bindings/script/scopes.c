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

/* ({start =, duration =, pid =, tid =}), in the order of their starts */
static int add_iteration(lua_State *lua) {
  Iteration iteration = {.start = script_integer_field(lua, 1, "start", 0),
                         .pid = (int32_t)script_integer_field(lua, 1, "pid", NO_ID),
                         .tid = (int32_t)script_integer_field(lua, 1, "tid", NO_ID)};
  iteration.end = time_add(iteration.start, script_integer_field(lua, 1, "duration", 0));
  /* Even an empty iteration holds its own marker. */
  if (iteration.end <= iteration.start)
    iteration.end = time_add(iteration.start, 1);
  return scopes_add_iteration(&script_recording(lua)->scopes, iteration)
             ? 0
             : script_raise_no_memory(lua);
}

/* ({window =, iteration =}): makes a scope exist though nothing was added to it. */
static int include(lua_State *lua) {
  ScopeKey key = {.window = script_integer_field(lua, 1, "window", -1),
                  .iteration = (int32_t)script_integer_field(lua, 1, "iteration", 0) - 1,
                  .pid = NO_ID};
  ScopeId id;
  return scopes_identify(script_recording(lua), key, &id) ? 0 : script_raise_recording_error(lua);
}

static void set_unless(lua_State *lua, const char *name, int64_t value, int64_t absent) {
  if (value != absent)
    record_set_integer(lua, name, value);
}

/* -> {{id =, window =, iteration =, pid =, comm =}...}, whether an add had no place */
static int list(lua_State *lua) {
  const Recording *recording = script_recording(lua);
  const Scopes *scopes = &recording->scopes;
  lua_createtable(lua, (int)scopes->keys.count, 0);
  for (size_t i = 0; i < scopes->keys.count; i++) {
    ScopeKey key = scopes->keys.items[i];
    const ThreadInfo *main = key.pid == NO_ID ? NULL : threads_find(&recording->threads, key.pid);
    lua_createtable(lua, 0, 2);
    set_unless(lua, "id", (int64_t)i + 1, 0);
    set_unless(lua, "window", key.window, -1);
    set_unless(lua, "iteration", (int64_t)key.iteration + 1, 0);
    set_unless(lua, "pid", key.pid, NO_ID);
    lua_pushstring(lua, main ? main->comm : NULL);
    lua_setfield(lua, -2, "comm");
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  lua_pushboolean(lua, scopes->met_unplaced);
  return 2;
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

/* m:at{pid =, tid =, time =} */
static int at(lua_State *lua) {
  Script *script = script_of(lua);
  const Recording *recording = script_recording(lua);
  check_place(lua, 2);
  if (recording->scopes.plain)
    return 0;
  Place place = script_place(script);
  int32_t tid = (int32_t)script_integer_field(lua, 2, "tid", place.tid);
  if (tid != place.tid) {
    const ThreadInfo *thread = threads_find(&recording->threads, tid);
    place.pid = thread ? thread->pid : NO_ID;
  }
  script->at = (Place){script_integer_field(lua, 2, "time", place.time),
                       (int32_t)script_integer_field(lua, 2, "pid", place.pid), tid};
  script->at_given = true;
  return 0;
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
                                       {"include", include},
                                       {"list", list},
                                       {"at", at},
                                       {"confine", confine},
                                       {"current", current},
                                       {"starts", starts},
                                       {"has_counted", has_counted},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
