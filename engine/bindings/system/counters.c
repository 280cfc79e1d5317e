#include "bindings/system/counters.h"

#include <errno.h>
#include <lauxlib.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bindings/script/script.h"
#include "bindings/system/modules.h"
#include "os/command.h"

#define HELD_COMMAND "gcm.HeldCommand"

static int now(lua_State *lua) {
  lua_pushinteger(lua, time_now());
  return 1;
}

static int abandon(lua_State *lua) {
  command_abandon(luaL_checkudata(lua, 1, HELD_COMMAND));
  return 0;
}

/* (words, output to stderr) -> the held command, its pid; or nil, why */
static int fork_held(lua_State *lua) {
  size_t count = (size_t)luaL_len(lua, 1);
  CommandPlan plan = {.output = lua_toboolean(lua, 2) ? STDERR_FILENO : 0};
  const char **words = lua_newuserdatauv(lua, (count + 1) * sizeof *words, 0);
  for (size_t i = 0; i <= count; i++, lua_pop(lua, 1))
    words[i] =
        lua_rawgeti(lua, 1, (lua_Integer)i + 1) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
  plan.arguments = (char *const *)words;
  Command *command = lua_newuserdatauv(lua, sizeof *command, 0);
  *command = (Command){.gate = -1};
  luaL_setmetatable(lua, HELD_COMMAND);
  errno = command_fork(command, &plan);
  if (errno)
    return luaL_fileresult(lua, false, NULL);
  lua_pushinteger(lua, command->pid);
  return 2;
}

static bool has_ended(pid_t pid, int flags) {
  siginfo_t ended = {0};
  return waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOWAIT | flags) == 0 ? ended.si_pid != 0
                                                                          : errno != EINTR;
}

/* Ctrl-C reaches the command too, so it gets a second to end before it is told to. */
static void await(const Script *script, pid_t pid) {
  while (!script->interrupted)
    if (has_ended(pid, 0))
      return;
  for (int tries = 0; tries < 1000; tries++) {
    if (has_ended(pid, WNOHANG))
      return;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
  kill(pid, SIGTERM);
}

/* (held command, meter, ops) -> its status, its signal or 0, its peak RSS; or nil, why */
static int run_measurement(lua_State *lua) {
  Command *command = luaL_checkudata(lua, 1, HELD_COMMAND);
  Meter *meter = counters_check_meter(lua, 2);
  int64_t ops = luaL_checkinteger(lua, 3);
  CommandEnd end;
  int failure = meter_start(meter);
  failure = failure ? failure : command_release(command);
  if (!failure)
    await(script_of(lua), command->pid);
  failure = failure ? failure : command_wait(command, true, &end);
  errno = failure ? failure : meter_stop(meter, ops);
  if (failure || errno)
    return luaL_fileresult(lua, false, NULL);
  usage_convert(&end.usage, meter->measurements.items[meter->measurements.count - 1].usage);
  lua_pushinteger(lua, end.status);
  lua_pushinteger(lua, end.signal);
  lua_pushinteger(lua, end.usage.ru_maxrss * 1024);
  return 3;
}

int luaopen_gcm_native_counters(lua_State *lua) {
  static const luaL_Reg functions[] = {{"meter", counters_new_meter},
                                       {"now", now},
                                       {"fork", fork_held},
                                       {"run_measurement", run_measurement},
                                       {NULL, NULL}};
  define_handle(lua, HELD_COMMAND, (const luaL_Reg[]){{NULL, NULL}}, abandon);
  counters_define_meter(lua);
  luaL_newlib(lua, functions);
  return 1;
}
