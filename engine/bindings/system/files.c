/* gcm.native.files: paths and pipes. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/time.h"
#include "bindings/system/modules.h"

enum { PIPE_SIZE = 1 << 20 };

static int open_path(lua_State *lua) {
  static const char *const modes[] = {"read",   "write",     "create", "both",
                                      "shared", "directory", NULL};
  static const int flags[] = {O_RDONLY | O_NONBLOCK,
                              O_WRONLY,
                              O_RDWR | O_CREAT | O_EXCL,
                              O_RDWR | O_NONBLOCK,
                              O_RDONLY | O_NONBLOCK | O_NOFOLLOW,
                              O_RDONLY | O_DIRECTORY | O_NOFOLLOW};
  const char *path = luaL_checkstring(lua, 1);
  int mode = luaL_checkoption(lua, 2, "read", modes);
  int *file = push_file(lua);
  *file = open(path, flags[mode] | O_CLOEXEC | O_NOCTTY, S_IRUSR | S_IWUSR);
  if (*file >= 0 && (flags[mode] & O_NONBLOCK) && (flags[mode] & O_RDWR))
    fcntl(*file, F_SETPIPE_SZ, PIPE_SIZE);
  return file_result(lua, file);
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

static int open_pipe(lua_State *lua) {
  int *reading = push_file(lua), *writing = push_file(lua), ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0)
    return luaL_fileresult(lua, false, NULL);
  *reading = ends[0];
  *writing = ends[1];
  return 2;
}

static int standard_error(lua_State *lua) {
  int *file = push_file(lua);
  *file = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  return file_result(lua, file);
}

/* The mount is attached nowhere, so only this process sees it, and it ends with the descriptor. */
static int private_mount(lua_State *lua) {
  const char *type = luaL_checkstring(lua, 1);
  int *context = push_file(lua), *root = push_file(lua);
  *context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
  if (*context >= 0 && syscall(SYS_fsconfig, *context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
    *root = (int)syscall(SYS_fsmount, *context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
  return file_result(lua, root);
}

static int wait_for_input(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_Integer ns = luaL_checkinteger(lua, 2);
  size_t count = lua_rawlen(lua, 1);
  struct pollfd *files = lua_newuserdatauv(lua, count * sizeof *files, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(lua, 1, (lua_Integer)i + 1);
    files[i] = (struct pollfd){.fd = file_descriptor(lua, -1), .events = POLLIN};
    lua_pop(lua, 1);
  }
  ppoll(files, count, &(struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND}, NULL);
  lua_newtable(lua);
  lua_Integer ready = 0;
  for (size_t i = 0; i < count; i++) {
    if (files[i].revents) {
      lua_rawgeti(lua, 1, (lua_Integer)i + 1);
      lua_rawseti(lua, -2, ++ready);
    }
  }
  return 1;
}

static int list(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  int *directory = push_file(lua);
  lua_newtable(lua);
  *directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (*directory < 0)
    return luaL_fileresult(lua, false, NULL);
  struct dirent64 entries[64];
  lua_Integer count = 0;
  for (ssize_t size; (size = getdents64(*directory, entries, sizeof entries)) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const struct dirent64 *entry = (const void *)((const char *)entries + at);
      at += entry->d_reclen;
      if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
        lua_pushstring(lua, entry->d_name);
        lua_rawseti(lua, -2, ++count);
      }
    }
  }
  close(*directory);
  *directory = -1;
  return 1;
}

static int describe(lua_State *lua, int (*look)(const char *, struct stat *)) {
  struct stat about;
  if (look(luaL_checkstring(lua, 1), &about) < 0)
    return luaL_fileresult(lua, false, NULL);
  lua_pushstring(lua, S_ISDIR(about.st_mode)   ? "directory"
                      : S_ISREG(about.st_mode) ? "file"
                                               : "other");
  lua_pushfstring(lua, "%I:%I", (lua_Integer)about.st_dev, (lua_Integer)about.st_ino);
  lua_pushinteger(lua, about.st_size);
  lua_pushinteger(lua, about.st_uid);
  lua_pushinteger(lua, (lua_Integer)about.st_nlink);
  return 5;
}

static int stat_path(lua_State *lua) {
  return describe(lua, stat);
}

static int lstat_path(lua_State *lua) {
  return describe(lua, lstat);
}

static int free_space(lua_State *lua) {
  struct statvfs about;
  if (statvfs(luaL_checkstring(lua, 1), &about) < 0)
    return luaL_fileresult(lua, false, NULL);
  lua_pushinteger(lua, (lua_Integer)about.f_bavail * (lua_Integer)about.f_frsize);
  return 1;
}

static int resolve(lua_State *lua) {
  char path[PATH_MAX];
  if (!realpath(luaL_checkstring(lua, 1), path))
    return luaL_fileresult(lua, false, NULL);
  lua_pushstring(lua, path);
  return 1;
}

static int read_link(lua_State *lua) {
  char target[PATH_MAX];
  ssize_t size = readlink(luaL_checkstring(lua, 1), target, sizeof target);
  if (size < 0)
    return luaL_fileresult(lua, false, NULL);
  lua_pushlstring(lua, target, (size_t)size);
  return 1;
}

static int make_link(lua_State *lua) {
  return luaL_fileresult(lua, symlink(luaL_checkstring(lua, 1), luaL_checkstring(lua, 2)) == 0,
                         NULL);
}

static int set_mode(lua_State *lua) {
  mode_t mode = (mode_t)luaL_checkinteger(lua, 2);
  return luaL_fileresult(lua, chmod(luaL_checkstring(lua, 1), mode) == 0, NULL);
}

static int make_directory(lua_State *lua) {
  return luaL_fileresult(lua, mkdir(luaL_checkstring(lua, 1), S_IRWXU) == 0, NULL);
}

static int make_fifo(lua_State *lua) {
  return luaL_fileresult(lua, mkfifo(luaL_checkstring(lua, 1), S_IRUSR | S_IWUSR) == 0, NULL);
}

static int make_private(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  struct stat about;
  return luaL_fileresult(lua, stat(path, &about) == 0 && chmod(path, about.st_mode & S_IRWXU) == 0,
                         NULL);
}

static int remove_path(lua_State *lua) {
  return luaL_fileresult(lua, remove(luaL_checkstring(lua, 1)) == 0, NULL);
}

int luaopen_gcm_native_files(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"open", open_path},
      {"open_beside", open_beside},
      {"pipe", open_pipe},
      {"stderr", standard_error},
      {"private_mount", private_mount},
      {"wait", wait_for_input},
      {"list", list},
      {"stat", stat_path},
      {"lstat", lstat_path},
      {"resolve", resolve},
      {"make_directory", make_directory},
      {"read_link", read_link},
      {"make_link", make_link},
      {"set_mode", set_mode},
      {"make_fifo", make_fifo},
      {"make_private", make_private},
      {"remove", remove_path},
      {"free_space", free_space},
      {NULL, NULL},
  };
  luaL_newlib(lua, functions);
  return 1;
}
