/* gcm.native.states: m:states and m:explain. */
#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/script.h"
#include "stages/sched/explain.h"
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

static void set_thread(lua_State *lua, const Machine *machine, const Thread *thread) {
  set_id(lua, "tid", thread->tid);
  set_id(lua, "pid", thread->pid);
  script_set_field(lua, "local_tid", machine_local_id(machine, thread->local_tid));
  script_set_field(lua, "local_pid", machine_local_id(machine, thread->local_pid));
  script_set_field(lua, "comm", value_string(thread->comm));
}

/* Where the thread waited, if the trace tells. */
static void set_wait(lua_State *lua, const Machine *machine, const Interval *interval) {
  if (interval->stack)
    script_set_field(lua, "stack", (Value){.kind = VALUE_STACK, .stack = interval->stack});
  if (interval->call)
    script_set_field(lua, "call", value_string(machine->calls.items[interval->call]));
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
    set_thread(lua, machine, thread);
    set_wait(lua, machine, interval);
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

static Recording *with_history(lua_State *lua, const char *call) {
  Recording *recording = script_recording(lua);
  if (!recording->wants_states)
    script_error(
        lua, "no history was kept for %s; call %s() with no arguments where the metric is built",
        call, call);
  return recording;
}

/* m:states(which, from, to) -> rows */
static int list(lua_State *lua) {
  const Recording *recording = with_history(lua, "m:states");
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

#define EXPLAIN_USAGE                                                                              \
  "m:explain takes a tid, two times, and optionally a list of {start, duration, cause, pid, tid}"

enum { EXPLAIN_TID = 2, EXPLAIN_FROM, EXPLAIN_TO, EXPLAIN_STOPS, EXPLAIN_CAUSES };

static int64_t integer_of(lua_State *lua, int index) {
  int is_integer = 0;
  lua_Integer integer = lua_tointegerx(lua, index, &is_integer);
  if (!is_integer)
    script_error(lua, EXPLAIN_USAGE);
  return integer;
}

static int64_t stop_field(lua_State *lua, const char *name, bool is_id) {
  bool absent = lua_getfield(lua, -1, name) == LUA_TNIL;
  int64_t value = absent && is_id ? NO_ID : integer_of(lua, -1);
  lua_pop(lua, 1);
  return value;
}

/* Numbers the causes in the table at EXPLAIN_CAUSES, which maps both ways. */
static uint32_t stop_cause(lua_State *lua) {
  if (lua_getfield(lua, -1, "cause") != LUA_TSTRING)
    script_error(lua, EXPLAIN_USAGE);
  lua_pushvalue(lua, -1);
  lua_rawget(lua, EXPLAIN_CAUSES);
  lua_Integer number = lua_tointeger(lua, -1);
  lua_pop(lua, 1);
  if (!number) {
    number = (lua_Integer)lua_rawlen(lua, EXPLAIN_CAUSES) + 1;
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, EXPLAIN_CAUSES, number);
  }
  lua_pushinteger(lua, number);
  lua_rawset(lua, EXPLAIN_CAUSES);
  return (uint32_t)number;
}

static int by_start(const void *left, const void *right) {
  const Stop *a = left;
  const Stop *b = right;
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  return (a->cause > b->cause) - (a->cause < b->cause);
}

/* Leaves their memory on the stack. */
static void read_stops(lua_State *lua, Explanation *explanation) {
  if (!lua_isnil(lua, EXPLAIN_STOPS) && !lua_istable(lua, EXPLAIN_STOPS))
    script_error(lua, EXPLAIN_USAGE);
  size_t count = lua_rawlen(lua, EXPLAIN_STOPS);
  Stop *stops = lua_newuserdatauv(lua, count * sizeof *stops, 0);
  for (size_t i = 0; i < count; i++) {
    if (lua_rawgeti(lua, EXPLAIN_STOPS, (lua_Integer)i + 1) != LUA_TTABLE)
      script_error(lua, EXPLAIN_USAGE);
    stops[i].start = stop_field(lua, "start", false);
    int64_t duration = stop_field(lua, "duration", false);
    stops[i].end = time_add(stops[i].start, duration > 0 ? duration : 0);
    stops[i].pid = (int32_t)stop_field(lua, "pid", true);
    stops[i].tid = (int32_t)stop_field(lua, "tid", true);
    stops[i].cause = stop_cause(lua);
    lua_pop(lua, 1);
  }
  qsort(stops, count, sizeof *stops, by_start);
  explanation->stops = stops;
  explanation->stop_count = count;
}

static void push_part(lua_State *lua, const Machine *machine, const Part *part) {
  lua_createtable(lua, 0, 12);
  if (part->cause) {
    lua_rawgeti(lua, EXPLAIN_CAUSES, part->cause);
    lua_setfield(lua, -2, "state");
  } else {
    script_set_field(lua, "state", state_names[part->state]);
  }
  script_set_field(lua, "duration", value_integer(part->duration));
  const Interval *longest = &part->longest;
  script_set_field(lua, "start", value_integer(longest->start));
  script_set_field(lua, "longest", value_integer(time_between(longest->start, longest->end)));
  set_id(lua, "cpu", longest->cpu);
  bool is_known = machine && part->thread >= THREAD_FIRST;
  if (is_known) {
    set_wait(lua, machine, longest);
    set_thread(lua, machine, machine->threads.items[part->thread]);
  }
  lua_createtable(lua, (int)part->via_count, 0);
  for (size_t i = 0; is_known && i < part->via_count; i++) {
    lua_createtable(lua, 0, 3);
    set_thread(lua, machine, machine->threads.items[part->via[i]]);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  lua_setfield(lua, -2, "via");
}

static int free_explanation(lua_State *lua) {
  Explanation *explanation = lua_touserdata(lua, 1);
  array_free(&explanation->parts);
  return 0;
}

/* It is freed when the call ends, also by an error. */
static Explanation *new_explanation(lua_State *lua) {
  Explanation *explanation = lua_newuserdatauv(lua, sizeof *explanation, 0);
  *explanation = (Explanation){0};
  if (luaL_newmetatable(lua, "gcm.Explanation")) {
    lua_pushcfunction(lua, free_explanation);
    lua_setfield(lua, -2, "__close");
  }
  lua_setmetatable(lua, -2);
  lua_toclose(lua, -1);
  return explanation;
}

/* m:explain(tid, from, to [, stops]) -> parts */
static int explain(lua_State *lua) {
  const Machine *machine = sched_machine(with_history(lua, "m:explain"));
  lua_settop(lua, EXPLAIN_STOPS);
  lua_newtable(lua);
  int64_t tid = integer_of(lua, EXPLAIN_TID);
  int64_t from = integer_of(lua, EXPLAIN_FROM);
  int64_t to = integer_of(lua, EXPLAIN_TO);
  Explanation *explanation = new_explanation(lua);
  read_stops(lua, explanation);
  const Thread *thread =
      machine && tid > 0 && tid <= INT32_MAX ? machine_find_local(machine, (int32_t)tid) : NULL;
  if (!explain_span(machine, thread, from, to, explanation))
    script_raise_no_memory(lua);
  lua_createtable(lua, (int)explanation->parts.count, 0);
  for (size_t i = 0; i < explanation->parts.count; i++) {
    push_part(lua, machine, &explanation->parts.items[i]);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int keep_history(lua_State *lua) {
  Recording *recording = script_recording(lua);
  recording->wants_states |= !recording->started;
  return 0;
}

int luaopen_gcm_native_states(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"list", list}, {"explain", explain}, {"keep_history", keep_history}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
