#pragma once

#include <lauxlib.h>

#include "sources/text/parser.h"

/* NULL if there is none. */
const LineParser *parser_named(const char *name);
int luaopen_gcm_native_parsers(lua_State *lua);
