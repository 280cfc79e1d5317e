/* Events that Lua code makes. These functions raise Lua errors. */
#pragma once

#include "bindings/script/script.h"

/* The fields of one schema that an emitter's arguments stand for. */
typedef struct FieldList FieldList;

/* Where an event's fields are on the stack: they are all of it, or in one or two tables. */
typedef struct Given {
  const FieldList *arguments;
  int fields_index;
  int own_index; /* of a table that holds none of the header's; or 0 */
} Given;

/* Pushes a FieldList, for a type of `source` or else one that gcm.event declared. */
Schema *script_push_field_list(lua_State *lua, const Source *source, int type_index,
                               int names_index);

/* Gives `event`, which has its schema and the defaults of its header, a payload in `arena`. */
void script_fill_event(lua_State *lua, Arena *arena, Event *event, Given given);
/* As script_queue_event. A FieldList knows its type, and needs no `type_index`. */
void script_queue_given(lua_State *lua, Recording *recording, EventQueue *queue,
                        const Event *header, int type_index, Given given);
