/* gcm.native.processes: child processes, signals and clocks. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/time.h"
#include "bindings/common/record.h"
#include "bindings/system/modules.h"
#include "os/command.h"
#include "os/guard.h"

#define CHILD_TYPE "gcm.Child"
#define SIGNALS_TYPE "gcm.Signals"

static const char *const signal_names[] = {"INT",  "TERM", "HUP",  "QUIT", "USR1", "USR2",
                                           "CHLD", "PIPE", "XFSZ", "KILL", "CONT", NULL};
static const int signal_numbers[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2,
                                     SIGCHLD, SIGPIPE, SIGXFSZ, SIGKILL, SIGCONT};

/* Signals are blocked and read from a descriptor, so no handler outlives the recording. */
typedef struct Signals {
  sigset_t blocked_before;
  int descriptor; /* of the file in its user value; -1 once they are let through again */
} Signals;

static int catch_signals(lua_State *lua) {
  sigset_t set;
  sigemptyset(&set);
  for (int i = 1; i <= lua_gettop(lua); i++)
    sigaddset(&set, signal_numbers[luaL_checkoption(lua, i, NULL, signal_names)]);
  Signals *signals = lua_newuserdatauv(lua, sizeof *signals, 1);
  signals->descriptor = -1;
  luaL_setmetatable(lua, SIGNALS_TYPE);
  int *file = push_file(lua);
  *file = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
  if (*file < 0)
    return luaL_fileresult(lua, false, NULL);
  signals->descriptor = *file;
  pthread_sigmask(SIG_BLOCK, &set, &signals->blocked_before);
  lua_pushvalue(lua, -1);
  lua_setiuservalue(lua, -3, 1);
  return 2;
}

static int next_signal(lua_State *lua) {
  Signals *signals = luaL_checkudata(lua, 1, SIGNALS_TYPE);
  struct signalfd_siginfo info;
  if (read(signals->descriptor, &info, sizeof info) != sizeof info)
    return 0;
  for (size_t i = 0; i < COUNT_OF(signal_numbers); i++)
    if (signal_numbers[i] == (int)info.ssi_signo)
      lua_pushstring(lua, signal_names[i]);
  lua_pushboolean(lua, info.ssi_code == SI_KERNEL);
  return 2;
}

/* Those still pending were meant for the recording, and must not end its caller. */
static int release_signals(lua_State *lua) {
  Signals *signals = luaL_checkudata(lua, 1, SIGNALS_TYPE);
  if (signals->descriptor < 0)
    return 0;
  struct signalfd_siginfo info;
  while (read(signals->descriptor, &info, sizeof info) > 0)
    continue;
  pthread_sigmask(SIG_SETMASK, &signals->blocked_before, NULL);
  signals->descriptor = -1;
  return 0;
}

/* The strings stay alive in their table, and the vector is left on the stack. */
static char *const *word_vector(lua_State *lua, int index) {
  luaL_checktype(lua, index, LUA_TTABLE);
  size_t count = lua_rawlen(lua, index);
  const char **words = lua_newuserdatauv(lua, (count + 1) * sizeof *words, 0);
  for (size_t i = 0; i < count; i++) {
    luaL_argcheck(lua, lua_rawgeti(lua, index, (lua_Integer)i + 1) == LUA_TSTRING, index, "words");
    words[i] = lua_tostring(lua, -1);
    lua_pop(lua, 1);
  }
  words[count] = NULL;
  return (char *const *)words;
}

static int stream(lua_State *lua, const char *name) {
  int descriptor = lua_getfield(lua, 3, name) == LUA_TNIL ? 0 : file_descriptor(lua, -1);
  lua_pop(lua, 1);
  return descriptor;
}

static int fork_child(lua_State *lua) {
  luaL_checktype(lua, 3, LUA_TTABLE);
  const Signals *signals = luaL_checkudata(lua, 4, SIGNALS_TYPE);
  CommandPlan plan = {.input = stream(lua, "input"),
                      .output = stream(lua, "output"),
                      .errors = stream(lua, "errors"),
                      .blocked = &signals->blocked_before};
  plan.arguments = word_vector(lua, 1);
  plan.environment = word_vector(lua, 2);
  luaL_argcheck(lua, plan.arguments[0], 1, "no command");
  Command *child = lua_newuserdatauv(lua, sizeof *child, 0);
  *child = (Command){.gate = -1};
  luaL_setmetatable(lua, CHILD_TYPE);
  errno = command_fork(child, &plan);
  if (errno)
    return luaL_fileresult(lua, false, NULL);
  lua_pushinteger(lua, child->pid);
  return 2;
}

/* (lifeline, kept files, function) -> a gcm.Child, in which the function runs after guard_wait */
static int fork_guard(lua_State *lua) {
  int lifeline = file_descriptor(lua, 1);
  luaL_checktype(lua, 2, LUA_TTABLE);
  size_t count = lua_rawlen(lua, 2);
  int *kept = lua_newuserdatauv(lua, count * sizeof *kept, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(lua, 2, (lua_Integer)i + 1);
    kept[i] = file_descriptor(lua, -1);
    lua_pop(lua, 1);
  }
  Command *child = lua_newuserdatauv(lua, sizeof *child, 0);
  *child = (Command){.gate = -1};
  luaL_setmetatable(lua, CHILD_TYPE);
  child->pid = fork();
  if (child->pid == 0) {
    guard_wait(lifeline, kept, count);
    lua_pushvalue(lua, 3);
    _exit(lua_pcall(lua, 0, 0, 0) == LUA_OK ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  return child->pid > 0 ? 1 : luaL_fileresult(lua, false, NULL);
}

static int release_child(lua_State *lua) {
  errno = command_release(luaL_checkudata(lua, 1, CHILD_TYPE));
  return luaL_fileresult(lua, errno == 0, NULL);
}

static int poll_child(lua_State *lua) {
  CommandEnd end;
  int failure = command_wait(luaL_checkudata(lua, 1, CHILD_TYPE), lua_toboolean(lua, 2), &end);
  if (failure == EAGAIN)
    return 0;
  /* A host that ignores SIGCHLD leaves no status to collect. */
  lua_pushinteger(lua, failure ? 0 : end.status);
  lua_pushinteger(lua, failure ? 0 : end.signal);
  return 2;
}

static int signal_child(lua_State *lua) {
  const Command *child = luaL_checkudata(lua, 1, CHILD_TYPE);
  int number = signal_numbers[luaL_checkoption(lua, 2, NULL, signal_names)];
  if (child->pid > 0)
    kill(child->pid, number);
  return 0;
}

static int abandon_child(lua_State *lua) {
  command_abandon(luaL_checkudata(lua, 1, CHILD_TYPE));
  return 0;
}

static int signal_process(lua_State *lua) {
  lua_Integer pid = luaL_checkinteger(lua, 1);
  luaL_argcheck(lua, pid > 0, 1, "not a process");
  int number = signal_numbers[luaL_checkoption(lua, 2, NULL, signal_names)];
  return luaL_fileresult(lua, kill((pid_t)pid, number) == 0, NULL);
}

/* Says whether it is known how far CLOCK_MONOTONIC is ahead of the machine's for a process. */
static bool read_clock_offset(const char *process, int64_t *offset) {
  char path[64], line[64] = "";
  snprintf(path, sizeof path, "/proc/%s/timens_offsets", process);
  FILE *file = fopen(path, "re");
  if (!file)
    return false;
  bool is_known = fgets(line, sizeof line, file) != NULL;
  fclose(file);
  char *rest = line + strcspn(line, " ");
  *offset = strtoll(rest, &rest, 10) * NS_PER_SECOND;
  *offset += strtoll(rest, NULL, 10);
  return is_known;
}

static int clock_offset(lua_State *lua) {
  int64_t offset;
  if (!read_clock_offset(luaL_optstring(lua, 1, "self"), &offset))
    return 0;
  lua_pushinteger(lua, offset);
  return 1;
}

/* The kernel stamps its events with the machine's CLOCK_MONOTONIC, whatever the time namespace. */
static int now(lua_State *lua) {
  static const char *const names[] = {"monotonic", "unix", "boot", "cpu", NULL};
  static const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME,
                                     CLOCK_THREAD_CPUTIME_ID};
  struct timespec time;
  clockid_t clock = clocks[luaL_checkoption(lua, 1, "monotonic", names)];
  clock_gettime(clock, &time);
  lua_Integer offset = clock == CLOCK_MONOTONIC ? lua_tointeger(lua, lua_upvalueindex(1)) : 0;
  lua_pushinteger(lua, time.tv_sec * NS_PER_SECOND + time.tv_nsec - offset);
  return 1;
}

static int cpu_time(lua_State *lua) {
  clockid_t clock;
  struct timespec time;
  if (clock_getcpuclockid((pid_t)luaL_checkinteger(lua, 1), &clock) || clock_gettime(clock, &time))
    return 0;
  lua_pushinteger(lua, time.tv_sec * NS_PER_SECOND + time.tv_nsec);
  return 1;
}

static int environment(lua_State *lua) {
  lua_newtable(lua);
  for (lua_Integer i = 0; environ && environ[i]; i++) {
    lua_pushstring(lua, environ[i]);
    lua_rawseti(lua, -2, i + 1);
  }
  return 1;
}

static int allow_many_files(lua_State *lua) {
  (void)lua;
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  return 0;
}

static int describe_self(lua_State *lua) {
  lua_newtable(lua);
  record_set_integer(lua, "pid", getpid());
  record_set_integer(lua, "uid", geteuid());
  record_set_integer(lua, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
  record_set_integer(lua, "page_size", sysconf(_SC_PAGESIZE));
  record_set_integer(lua, "tick", NS_PER_SECOND / sysconf(_SC_CLK_TCK));
  return 1;
}

int luaopen_gcm_native_processes(lua_State *lua) {
  static const luaL_Reg signals[] = {{"next", next_signal}, {NULL, NULL}};
  static const luaL_Reg child[] = {
      {"release", release_child}, {"poll", poll_child}, {"signal", signal_child}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"catch", catch_signals},       {"fork", fork_child},
      {"fork_guard", fork_guard},     {"signal", signal_process},
      {"clock_offset", clock_offset}, {"cpu_time", cpu_time},
      {"environment", environment},   {"allow_many_files", allow_many_files},
      {"self", describe_self},        {NULL, NULL},
  };
  define_handle(lua, SIGNALS_TYPE, signals, release_signals);
  define_handle(lua, CHILD_TYPE, child, abandon_child);
  luaL_newlib(lua, functions);
  int64_t offset;
  lua_pushinteger(lua, read_clock_offset("self", &offset) ? offset : 0);
  lua_pushcclosure(lua, now, 1);
  lua_setfield(lua, -2, "now");
  return 1;
}
