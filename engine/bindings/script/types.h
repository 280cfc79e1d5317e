/* Schemas that are declared from Lua. */
#pragma once

#include "bindings/script/script.h"

/* Declares the described type with the list of "name:unit" at `fields_index`. Its
 * fields are all FIELD_VALUE. `source` may be NULL. Raises Lua errors. */
Schema *script_declare(lua_State *lua, Source *source, Schema description, int fields_index);
