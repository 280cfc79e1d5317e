/* Schemas that are declared from Lua. */
#pragma once

#include "script/script.h"

/* Declares the type named at `name_index` with the list of "name:unit" at `fields_index`. Its
 * fields are all FIELD_VALUE. `source` may be NULL. Raises Lua errors. */
Schema *script_declare(lua_State *lua, Source *source, int name_index, int fields_index);
