/* gcm.native.archive: unpacks archives, so that they can be read as directories. */
#include <errno.h>
#include <fcntl.h>

#include "bindings/script/script.h"
#include "bindings/system/modules.h"
#include "io/archive.h"

typedef struct Target {
  lua_State *lua;
  int failure; /* the status of the call that failed, or LUA_OK */
} Target;

enum { PATH = 1, NAME, PLACE, WRITTEN };

static int ask_place(lua_State *lua) {
  lua_pushstring(lua, lua_touserdata(lua, 2));
  lua_remove(lua, 2);
  lua_call(lua, 1, 1);
  return 1;
}

/* The caller's function chooses the path, so nothing in the archive does. */
static int create_member(void *context, const char *member) {
  Target *target = context;
  lua_State *lua = target->lua;
  lua_settop(lua, WRITTEN);
  lua_pushcfunction(lua, ask_place);
  lua_pushvalue(lua, PLACE);
  lua_pushlightuserdata(lua, (void *)member);
  target->failure = lua_pcall(lua, 2, 1, 0);
  if (target->failure != LUA_OK || lua_type(lua, -1) != LUA_TSTRING) {
    errno = EINVAL;
    return -1;
  }
  return open(lua_tostring(lua, -1), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool go_on(void *recording) {
  return recording_goes_on(recording);
}

/* (path, name, place, bytes written so far) -> the same after it, and whether it is cut short; or
 * nothing if the file is no archive. `place` gives the path for each member's own. */
static int unpack(lua_State *lua) {
  Recording *recording = script_recording(lua);
  Target target = {lua, LUA_OK};
  ArchiveVisitor visitor = {.create = create_member,
                            .context = &target,
                            .written = (uint64_t)luaL_checkinteger(lua, WRITTEN)};
  const char *path = luaL_checkstring(lua, PATH);
  Reader *reader = reader_open(path, luaL_checkstring(lua, NAME), &recording->error);
  if (reader)
    reader_supervise(reader, go_on, recording);
  bool is_archive = reader && archive_is_next(reader);
  if (is_archive)
    archive_extract(reader, &visitor);
  reader_close(reader);
  if (target.failure != LUA_OK)
    return lua_error(lua);
  if (error_failed(&recording->error))
    return script_raise_recording_error(lua);
  lua_pushinteger(lua, (lua_Integer)visitor.written);
  lua_pushboolean(lua, visitor.was_cut);
  return is_archive ? 2 : 0;
}

int luaopen_gcm_native_archive(lua_State *lua) {
  static const luaL_Reg functions[] = {{"unpack", unpack}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
