/* Bounds what scripts may take in memory and time, and lets the host interrupt them. */
#include "bindings/script/script.h"

enum { INSTRUCTIONS_BETWEEN_CHECKS = 20000 };
static const int64_t PROGRESS_INTERVAL = NS_PER_SECOND / 20;
/* How long a handler may go on after an interrupt before it counts as a runaway. */
static const int64_t PATIENCE = NS_PER_SECOND;
static const char TOO_SLOW[] = "the time limit has passed; raise it with --time-limit";

void *script_allocate(void *context, void *memory, size_t old_size, size_t size) {
  Script *script = context;
  size_t others = script->memory - (memory ? old_size : 0);
  size_t limit = script->options.memory_limit;
  if (limit && others + size > script->memory && others + size > limit)
    return NULL;
  void *moved = script_heap_allocate(&script->heap, memory, old_size, size);
  if (moved || !size)
    script->memory = others + size;
  return moved;
}

void script_recharge(lua_State *lua, size_t *charged, size_t size) {
  Script *script = script_of(lua);
  bool has_grown = size > *charged;
  script->memory += size - *charged;
  *charged = size;
  if (!has_grown || !script->options.memory_limit)
    return;
  if (script->memory > script->options.memory_limit)
    lua_gc(lua, LUA_GCCOLLECT);
  if (script->memory > script->options.memory_limit) {
    lua_pushliteral(lua, "not enough memory"); /* lua_error takes these words for its own */
    lua_error(lua);
  }
}

bool script_is_late(const Script *script) {
  return script->deadline && time_now() > script->deadline;
}

static bool runs_away(Script *script, lua_State *lua, lua_Debug *frame) {
  if (!script->interrupted || !lua_getinfo(lua, "S", frame) || script_is_engine_code(frame))
    return false;
  if (!script->interrupted_since || script->interrupted_turn != script->turn) {
    script->interrupted_since = time_now();
    script->interrupted_turn = script->turn;
  }
  return time_now() - script->interrupted_since > PATIENCE;
}

static void check(lua_State *lua, lua_Debug *frame) {
  Script *script = script_of(lua);
  bool late = script_is_late(script);
  if (!late && !runs_away(script, lua, frame))
    return;
  /* Every instruction fails from here on, so that no pcall in the script can hold out. */
  lua_sethook(lua, check, LUA_MASKCOUNT, 1);
  luaL_where(lua, 0);
  lua_pushstring(lua, late ? TOO_SLOW : "interrupted while the script was running");
  lua_concat(lua, 2);
  lua_error(lua);
}

/* A hook slows every instruction down, so there is none until it is needed. */
void script_start_clock(Script *script) {
  double limit = script->options.time_limit;
  script->deadline = limit > 0 && limit < 1e9 ? time_now() + (int64_t)(limit * 1e9) : 0;
  script->interrupted_since = 0;
  lua_sethook(script->lua, check, script->deadline || script->interrupted ? LUA_MASKCOUNT : 0,
              INSTRUCTIONS_BETWEEN_CHECKS);
}

void script_interrupt(Script *script) {
  script->interrupted = true;
  lua_sethook(script->lua, check, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
}

int script_watch_coroutine(lua_State *lua) {
  lua_sethook(lua, check, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
  return 0;
}

void script_report_progress(Script *script, uint64_t done, uint64_t total) {
  if (!script->options.progress || time_now() < script->next_progress)
    return;
  script->next_progress = time_now() + PROGRESS_INTERVAL;
  if (script->options.progress(script->options.context, done, total))
    script->interrupted = true;
}

bool script_reads_on(Recording *recording) {
  Script *script = script_of(recording->interpreter);
  if (script_is_late(script))
    return error_set(&recording->error, GCM_USAGE, "%s", TOO_SLOW);
  uint64_t done = 0;
  uint64_t total = 0;
  for (size_t i = 0; script->options.progress && i < recording->sources.count; i++) {
    uint64_t file_done = 0;
    uint64_t file_total = 0;
    if (recording->sources.items[i]->reader)
      reader_progress(recording->sources.items[i]->reader, &file_done, &file_total);
    done += file_done;
    total += file_total;
  }
  script_report_progress(script, done, total);
  return !script->interrupted;
}
