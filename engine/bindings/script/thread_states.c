/* gcm.native.states: m:states. */
#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/script.h"
#include "stages/sched/sched.h"
#include "stages/sched/states.h"

#define USAGE "m:states takes a list of tids, {pid = n} or {cpu = n}, and two times"

typedef struct Listing {
  StateQuery query;
  lua_State *lua;
  const Machine *machine;
  Value unseen_tid; /* of a thread that the trace has not shown */
  lua_Integer count;
} Listing;

static void set_id(lua_State *lua, const char *name, int32_t id) {
  script_set_field(lua, name, id == NO_ID ? value_nil() : value_integer(id));
}

static void add_row(StateQuery *query, const Interval *interval) {
  Listing *listing = (Listing *)query;
  lua_State *lua = listing->lua;
  const Machine *machine = listing->machine;
  lua_createtable(lua, 0, interval->other ? 9 : 8);
  script_set_field(lua, "start", value_integer(interval->start));
  script_set_field(lua, "duration", value_integer(time_between(interval->start, interval->end)));
  script_set_field(lua, "state", state_names[interval->state]);
  set_id(lua, "cpu", interval->cpu);
  if (interval->thread < THREAD_FIRST) {
    script_set_field(lua, "tid",
                     interval->thread == THREAD_KERNEL ? value_integer(0) : listing->unseen_tid);
  } else {
    const Thread *thread = machine->threads.items[interval->thread];
    set_id(lua, "tid", thread->tid);
    set_id(lua, "pid", thread->pid);
    script_set_field(lua, "local_tid", machine_local_id(machine, thread->local_tid));
    script_set_field(lua, "comm", value_string(thread->comm));
    script_set_field(lua, "switch", switch_names[interval->switch_kind]);
    script_set_field(lua, "preempted_by", machine_tid_value(machine, interval_preemptor(interval)));
    script_set_field(lua, "waker", machine_tid_value(machine, interval_waker(interval)));
    script_set_field(lua, "estimated", interval->estimated ? value_boolean(true) : value_nil());
  }
  lua_rawseti(lua, -2, ++listing->count);
}

static lua_Integer to_integer(lua_State *lua, int index) {
  int is_integer = 0;
  lua_Integer integer = lua_tointegerx(lua, index, &is_integer);
  if (!is_integer)
    script_error(lua, USAGE);
  return integer;
}

/* False if the selection has no such key. */
static bool selects(lua_State *lua, const char *key, lua_Integer *id) {
  bool given = lua_getfield(lua, 2, key) != LUA_TNIL;
  if (given)
    *id = to_integer(lua, -1);
  lua_pop(lua, 1);
  return given;
}

static void list_cpu(Listing *listing, lua_Integer cpu) {
  lua_Integer top;
  if (!selects(listing->lua, "top", &top)) {
    states_of_cpu(listing->machine, cpu, &listing->query);
    return;
  }
  if (top < 1 || top > HOLDER_LIMIT)
    script_error(listing->lua, "`top` of m:states is from 1 to %d", HOLDER_LIMIT);
  Interval holders[HOLDER_LIMIT + 3];
  size_t count;
  if (!holders_of_cpu(listing->machine, cpu, listing->query.from, listing->query.to, (size_t)top,
                      holders, &count))
    script_raise_no_memory(listing->lua);
  for (size_t i = 0; i < count; i++)
    add_row(&listing->query, &holders[i]);
}

static void list_process(Listing *listing, lua_Integer pid) {
  const Machine *machine = listing->machine;
  for (size_t i = THREAD_FIRST; machine && i < machine->threads.count; i++) {
    const Thread *thread = machine->threads.items[i];
    bool gone = thread->state == STATE_EXITED && thread->since <= listing->query.from;
    if (thread->local_pid == pid && !gone)
      states_of_thread(machine, thread, &listing->query);
  }
}

static void list_threads(Listing *listing) {
  lua_State *lua = listing->lua;
  lua_Integer count = (lua_Integer)lua_rawlen(lua, 2);
  lua_pushnil(lua);
  if (lua_next(lua, 2)) {
    lua_pop(lua, 2);
    if (!count)
      script_error(lua, USAGE);
  }
  for (lua_Integer i = 1; i <= count; i++) {
    lua_rawgeti(lua, 2, i);
    lua_Integer tid = to_integer(lua, -1);
    lua_pop(lua, 1);
    const Machine *machine = tid > 0 && tid <= INT32_MAX ? listing->machine : NULL;
    listing->unseen_tid = value_integer(tid);
    states_of_thread(machine, machine ? machine_find_local(machine, (int32_t)tid) : NULL,
                     &listing->query);
  }
}

/* m:states(which, from, to) -> rows */
static int list(lua_State *lua) {
  const Recording *recording = script_recording(lua);
  if (!recording->wants_states)
    return script_error(lua, "no history was kept for m:states; call m:states() with no arguments "
                             "where the metric is built");
  if (!lua_istable(lua, 2))
    return script_error(lua, USAGE);
  Listing listing = {.query = {to_integer(lua, 3), to_integer(lua, 4), add_row},
                     .lua = lua,
                     .machine = sched_machine(recording)};
  lua_newtable(lua);
  lua_Integer id;
  if (selects(lua, "cpu", &id))
    list_cpu(&listing, id);
  else if (selects(lua, "pid", &id))
    list_process(&listing, id);
  else
    list_threads(&listing);
  return 1;
}

static int keep_history(lua_State *lua) {
  Recording *recording = script_recording(lua);
  recording->wants_states |= !recording->started;
  return 0;
}

int luaopen_gcm_native_states(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"list", list}, {"keep_history", keep_history}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
