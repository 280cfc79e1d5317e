/* The C modules that the engine's own Lua can require. Scripts cannot. */
#pragma once

#include <lauxlib.h>

int luaopen_gcm_native_events(lua_State *lua);
int luaopen_gcm_native_failure(lua_State *lua);
int luaopen_gcm_native_gzip(lua_State *lua);
int luaopen_gcm_native_history(lua_State *lua);
int luaopen_gcm_native_instrument(lua_State *lua);
int luaopen_gcm_native_packed(lua_State *lua);
int luaopen_gcm_native_recording(lua_State *lua);
int luaopen_gcm_native_row_log(lua_State *lua);
int luaopen_gcm_native_scopes(lua_State *lua);
int luaopen_gcm_native_states(lua_State *lua);
int luaopen_gcm_native_types(lua_State *lua);
