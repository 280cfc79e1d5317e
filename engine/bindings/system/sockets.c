/* gcm.native.sockets: connections to the runtimes of the processes that are recorded. */
#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "bindings/system/modules.h"

enum { CONNECT_SECONDS = 2 };

/* The system calls change only the calling thread, unlike the C library's functions. */
static bool become(long user, long group) {
  return syscall(SYS_setresgid, -1L, group, -1L) == 0 &&
         syscall(SYS_setresuid, -1L, user, -1L) == 0;
}

static int connect_as(int descriptor, const struct sockaddr_un *address, long user, long group) {
  long own_user = geteuid(), own_group = getegid();
  bool changes = own_user == 0 && (user != own_user || group != own_group);
  int failure = 0;
  if ((changes && !become(user, group)) ||
      connect(descriptor, (const struct sockaddr *)address, sizeof *address) < 0)
    failure = errno;
  if (changes && (syscall(SYS_setresuid, -1L, own_user, -1L) < 0 || !become(own_user, own_group)))
    failure = errno;
  return failure;
}

/* (path, uid?, gid?) -> a gcm.File, and the pid of the process that listens there */
static int connect_local(lua_State *lua) {
  size_t size;
  const char *path = luaL_checklstring(lua, 1, &size);
  long user = (long)luaL_optinteger(lua, 2, geteuid());
  long group = (long)luaL_optinteger(lua, 3, getegid());
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  errno = ENAMETOOLONG;
  if (size >= sizeof address.sun_path)
    return luaL_fileresult(lua, false, NULL);
  memcpy(address.sun_path, path, size);
  int *file = push_file(lua);
  *file = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (*file < 0)
    return luaL_fileresult(lua, false, NULL);
  struct ucred peer;
  socklen_t peer_size = sizeof peer;
  errno = connect_as(*file, &address, user, group);
  if (errno || getsockopt(*file, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) < 0)
    return luaL_fileresult(lua, false, NULL);
  lua_pushinteger(lua, peer.pid);
  return 2;
}

/* Returns a descriptor, or -1. A timeout on sending also bounds the wait for the connection. */
static int connect_to(const struct addrinfo *address) {
  const struct timeval limit = {.tv_sec = CONNECT_SECONDS};
  int descriptor = socket(address->ai_family, address->ai_socktype | SOCK_CLOEXEC, 0);
  if (descriptor < 0)
    return -1;
  if (setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
      connect(descriptor, address->ai_addr, address->ai_addrlen) == 0)
    return descriptor;
  int failure = errno == EINPROGRESS ? ETIMEDOUT : errno;
  close(descriptor);
  errno = failure;
  return -1;
}

/* (host, port) -> a gcm.File */
static int connect_tcp(lua_State *lua) {
  const char *host = luaL_checkstring(lua, 1), *port = luaL_checkstring(lua, 2);
  int *file = push_file(lua);
  struct addrinfo *addresses;
  int status = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
  if (status != 0) {
    lua_pushnil(lua);
    lua_pushstring(lua, gai_strerror(status));
    return 2;
  }
  for (const struct addrinfo *each = addresses; each && *file < 0; each = each->ai_next)
    *file = connect_to(each);
  int failure = errno;
  freeaddrinfo(addresses);
  errno = failure;
  return file_result(lua, file);
}

static int stop_sending(lua_State *lua) {
  return luaL_fileresult(lua, shutdown(file_descriptor(lua, 1), SHUT_WR) == 0, NULL);
}

int luaopen_gcm_native_sockets(lua_State *lua) {
  static const luaL_Reg functions[] = {{"connect", connect_local},
                                       {"connect_tcp", connect_tcp},
                                       {"stop_sending", stop_sending},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
