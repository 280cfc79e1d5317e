#include "hosts/command/system.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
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

static int resolve(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  char real[PATH_MAX];
  struct stat status;
  if (stat(path, &status) != 0)
    return 0;
  lua_pushstring(lua, S_ISREG(status.st_mode)   ? "file"
                      : S_ISDIR(status.st_mode) ? "directory"
                                                : "other");
  lua_pushstring(lua, realpath(path, real));
  return 2;
}

static int close_stream(lua_State *lua) {
  luaL_Stream *stream = luaL_checkudata(lua, 1, LUA_FILEHANDLE);
  return luaL_fileresult(lua, fclose(stream->f) == 0, NULL);
}

static int open_beside(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  const char *name = lua_pushfstring(lua, "%s.%d.tmp", path, (int)getpid());
  luaL_Stream *stream = lua_newuserdatauv(lua, sizeof *stream, 0);
  *stream = (luaL_Stream){0};
  luaL_setmetatable(lua, LUA_FILEHANDLE);
  stream->f = fopen(name, "wbxe");
  if (!stream->f)
    return luaL_fileresult(lua, 0, NULL);
  stream->closef = close_stream;
  struct stat status;
  if (stat(path, &status) == 0)
    fchmod(fileno(stream->f), status.st_mode & 0777);
  lua_pushstring(lua, name);
  return 2;
}

int luaopen_gcm_system(lua_State *lua) {
  static const luaL_Reg functions[] = {{"catch_interrupts", catch_interrupts},
                                       {"caught_signal", caught_signal},
                                       {"terminal_width", terminal_width},
                                       {"seconds", seconds},
                                       {"sleep", sleep_seconds},
                                       {"resolve", resolve},
                                       {"open_beside", open_beside},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
