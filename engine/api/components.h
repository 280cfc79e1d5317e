/* The one list of what an engine is made of: formats, stages and C modules. */
#pragma once

#include <lauxlib.h>

#include "core/recording.h"

extern const Components engine_components;
/* The C modules that the engine's own Lua can require. The list ends in a NULL name. */
extern const luaL_Reg engine_modules[];
