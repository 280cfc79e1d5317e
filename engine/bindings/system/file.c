/* An open file, pipe or socket. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bindings/system/modules.h"

#define FILE_TYPE "gcm.File"

enum { READ_SIZE = 64 * 1024 };

void define_handle(lua_State *lua, const char *type, const luaL_Reg *methods, lua_CFunction close) {
  const luaL_Reg closers[] = {{"close", close}, {"__close", close}, {"__gc", close}, {NULL, NULL}};
  lua_newtable(lua);
  lua_pushstring(lua, type);
  lua_setfield(lua, -2, "__name");
  luaL_setfuncs(lua, methods, 0);
  luaL_setfuncs(lua, closers, 0);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -2, "__index");
  /* Last, so that running out of memory cannot leave a type without its closers. */
  lua_setfield(lua, LUA_REGISTRYINDEX, type);
}

int file_descriptor(lua_State *lua, int index) {
  return *(int *)luaL_checkudata(lua, index, FILE_TYPE);
}

int file_result(lua_State *lua, const int *descriptor) {
  return *descriptor >= 0 ? 1 : luaL_fileresult(lua, false, NULL);
}

static int read_some(lua_State *lua) {
  char data[READ_SIZE];
  ssize_t size = read(file_descriptor(lua, 1), data, sizeof data);
  if (size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR)))
    lua_pushlstring(lua, data, size > 0 ? (size_t)size : 0);
  else
    lua_pushnil(lua);
  return 1;
}

static int read_at(lua_State *lua) {
  int descriptor = file_descriptor(lua, 1);
  off_t offset = luaL_checkinteger(lua, 2);
  size_t size = (size_t)luaL_checkinteger(lua, 3);
  luaL_Buffer buffer;
  ssize_t got = pread(descriptor, luaL_buffinitsize(lua, &buffer, size), size, offset);
  luaL_pushresultsize(&buffer, got > 0 ? (size_t)got : 0);
  return 1;
}

static int write_all(lua_State *lua) {
  struct pollfd file = {.fd = file_descriptor(lua, 1), .events = POLLOUT};
  size_t left;
  const char *data = luaL_checklstring(lua, 2, &left);
  while (left > 0) {
    ssize_t written = write(file.fd, data, left);
    if (written >= 0) {
      data += written;
      left -= (size_t)written;
    } else if (errno == EAGAIN || errno == EINTR) {
      poll(&file, 1, -1);
    } else {
      break;
    }
  }
  return luaL_fileresult(lua, left == 0, NULL);
}

static int give(lua_State *lua) {
  uid_t owner = (uid_t)luaL_checkinteger(lua, 2);
  return luaL_fileresult(lua, fchown(file_descriptor(lua, 1), owner, (gid_t)-1) == 0, NULL);
}

static int discard(lua_State *lua) {
  int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  off_t from = luaL_checkinteger(lua, 2), size = luaL_checkinteger(lua, 3);
  return luaL_fileresult(lua, fallocate(file_descriptor(lua, 1), mode, from, size) == 0, NULL);
}

/* Where the file system cannot set space aside, the write itself will tell. */
static int reserve(lua_State *lua) {
  int descriptor = file_descriptor(lua, 1);
  off_t from = lseek(descriptor, 0, SEEK_CUR), size = luaL_checkinteger(lua, 2);
  bool has_room = fallocate(descriptor, FALLOC_FL_KEEP_SIZE, from, size) == 0 ||
                  (errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
  return luaL_fileresult(lua, has_room, NULL);
}

static int size_of(lua_State *lua) {
  struct stat about = {0};
  fstat(file_descriptor(lua, 1), &about);
  lua_pushinteger(lua, about.st_size);
  lua_pushinteger(lua, about.st_blocks * S_BLKSIZE);
  return 2;
}

static int lock(lua_State *lua) {
  return luaL_fileresult(lua, flock(file_descriptor(lua, 1), LOCK_EX | LOCK_NB) == 0, NULL);
}

/* The kernel grants a read lease only if nobody has the file open for writing. Somebody who opens
 * it while the lease is held causes a signal, so that is one which is ignored by default. */
static int has_writer(lua_State *lua) {
  int descriptor = file_descriptor(lua, 1);
  if (fcntl(descriptor, F_SETSIG, SIGURG) < 0)
    return 0;
  bool is_granted = fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0;
  if (!is_granted && errno != EAGAIN)
    return 0;
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  lua_pushboolean(lua, !is_granted);
  return 1;
}

static int path(lua_State *lua) {
  lua_pushfstring(lua, "/proc/self/fd/%d", file_descriptor(lua, 1));
  return 1;
}

static int close_file(lua_State *lua) {
  int *descriptor = luaL_checkudata(lua, 1, FILE_TYPE);
  if (*descriptor >= 0)
    close(*descriptor);
  *descriptor = -1;
  return 0;
}

int *push_file(lua_State *lua) {
  static const luaL_Reg methods[] = {
      {"read", read_some}, {"write", write_all},       {"give", give},       {"discard", discard},
      {"path", path},      {"read_at", read_at},       {"reserve", reserve}, {"size", size_of},
      {"lock", lock},      {"has_writer", has_writer}, {NULL, NULL}};
  if (luaL_getmetatable(lua, FILE_TYPE) == LUA_TNIL)
    define_handle(lua, FILE_TYPE, methods, close_file);
  lua_pop(lua, 1);
  int *descriptor = lua_newuserdatauv(lua, sizeof *descriptor, 0);
  *descriptor = -1;
  luaL_setmetatable(lua, FILE_TYPE);
  return descriptor;
}
