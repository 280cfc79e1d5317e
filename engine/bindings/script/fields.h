/* Between Lua values and the engine's Values and Events. These raise Lua errors. */
#pragma once

#include <lua.h>

#include "core/recording.h"

void script_push_value(lua_State *lua, Value value);
/* In the table on top. */
void script_set_field(lua_State *lua, const char *name, Value value);
/* `otherwise` if it is nil. */
int64_t script_integer_field(lua_State *lua, int index, const char *name, int64_t otherwise);
/* A text still points into the Lua string. A table is an error. */
Value script_to_scalar(lua_State *lua, int index);
/* Texts and nested tables are copied into `arena`. */
Value script_to_value(lua_State *lua, int index, Arena *arena);
/* Raises the error for a misspelt field. */
int script_no_such_field(lua_State *lua, const EventType *type, const char *name);
/* The same for a field that one schema lacks, unless another version of its type has it. */
void script_check_other_schemas(lua_State *lua, const EventType *type, const char *name);

/* Appends to `queue` an event of the declared type whose name is at `type_index`, with the fields
 * of the table at `fields_index`. The keys time, pid, tid, cpu, comm and stack replace what
 * `header` has (a stack may be a list of names); own fields of those names go in `args`. A misspelt
 * type or field raises an error that names the nearest one. The event is counted, and queued only
 * if it is wanted. */
void script_queue_event(lua_State *lua, Recording *recording, EventQueue *queue,
                        const Event *header, int type_index, int fields_index);
