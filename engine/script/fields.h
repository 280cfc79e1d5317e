/* Between Lua values and the engine's Values and Events. These raise Lua errors. */
#pragma once

#include <lua.h>

#include "core/recording.h"

void script_push_value(lua_State *lua, Value value);
/* Texts and nested tables are copied into `arena`. */
Value script_to_value(lua_State *lua, int index, Arena *arena);

/* Appends to `queue` an event of the declared type whose name is at `type_index`, with the fields
 * of the table at `fields_index`. The keys time, pid, tid, cpu, comm and stack replace what
 * `header` has. A misspelt type or field raises an error that names the nearest one. The event is
 * counted, and queued only if it is wanted. */
void script_queue_event(lua_State *lua, Recording *recording, EventQueue *queue,
                        const Event *header, int type_index, int fields_index);
