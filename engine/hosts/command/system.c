#include "hosts/command/system.h"

#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "hosts/lua/core.h"

/* A signal handler can reach nothing but a global. */
static HostEngine *volatile interruptible;
static volatile sig_atomic_t caught;

static void on_interrupt(int number) {
  caught = number;
  if (interruptible)
    gcm_interrupt(interruptible->engine);
}

static int catch_interrupts(lua_State *lua) {
  interruptible = host_engine(lua);
  lua_settop(lua, 1);
  lua_setfield(lua, LUA_REGISTRYINDEX, "gcm.interruptible");
  struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  return 0;
}

static int caught_signal(lua_State *lua) {
  lua_pushinteger(lua, caught);
  return caught != 0;
}

static int terminal_width(lua_State *lua) {
  int descriptor = (int)luaL_checkinteger(lua, 1);
  struct winsize size = {0};
  if (!isatty(descriptor))
    return 0;
  ioctl(descriptor, TIOCGWINSZ, &size);
  lua_pushinteger(lua, size.ws_col ? size.ws_col : 80);
  return 1;
}

static int seconds(lua_State *lua) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  lua_pushnumber(lua, (double)time.tv_sec + (double)time.tv_nsec / 1e9);
  return 1;
}

/* A signal ends it early. */
static int sleep_seconds(lua_State *lua) {
  double wanted = luaL_checknumber(lua, 1);
  if (wanted > 0 && wanted < INT_MAX) {
    time_t whole = (time_t)wanted;
    nanosleep(&(struct timespec){whole, (long)((wanted - (double)whole) * 1e9)}, NULL);
  }
  return 0;
}

/* glibc keeps what has been freed in the middle of its heap, which adds up over a long watch. */
static int trim_memory(lua_State *lua) {
  (void)lua;
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return 0;
}

int luaopen_gcm_system(lua_State *lua) {
  static const luaL_Reg functions[] = {{"catch_interrupts", catch_interrupts},
                                       {"caught_signal", caught_signal},
                                       {"terminal_width", terminal_width},
                                       {"seconds", seconds},
                                       {"sleep", sleep_seconds},
                                       {"trim_memory", trim_memory},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
