/* System calls for Lua code. lua/meta/native/ describes them. */
#pragma once

#include <lauxlib.h>

/* Only an engine's Lua state can load these two. */
int luaopen_gcm_native_archive(lua_State *lua);
int luaopen_gcm_native_engine(lua_State *lua);

int luaopen_gcm_native_files(lua_State *lua);
int luaopen_gcm_native_pfm(lua_State *lua);
int luaopen_gcm_native_processes(lua_State *lua);
int luaopen_gcm_native_rings(lua_State *lua);
int luaopen_gcm_native_sockets(lua_State *lua);

/* Registers a userdata type that `close` releases: as a method, at a scope's end or when collected.
 */
void define_handle(lua_State *lua, const char *type, const luaL_Reg *methods, lua_CFunction close);

/* Pushes a file that holds no descriptor yet, so that none leaks if Lua runs out of memory. */
int *push_file(lua_State *lua);
int file_descriptor(lua_State *lua, int index);
/* Returns the file on top of the stack, or nil and why it could not be opened. */
int file_result(lua_State *lua, const int *descriptor);
