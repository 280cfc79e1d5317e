/* gcm.utf16: the engine's UTF-16 decoder, for the small files that Lua reads whole. */
#pragma once

#include <lua.h>

int luaopen_gcm_utf16(lua_State *lua);
