/* How a handler sees an event. It gets a new userdata each time, which fails loudly when it is used
 * later. Once a handler has been called often, the fields that it reads most are put into a reused
 * table ahead of each call, and the others are fetched through that table's __index. The userdata
 * leads to the table only until the handler returns. A handler that provably only reads fields gets
 * the table itself. */
#pragma once

#include "bindings/script/script.h"
#include "core/filter.h"

typedef struct Slot {
  const char *name; /* Lua's own string, so that keys compare as pointers */
  const Field *field;
  uint32_t reads;
  int key; /* a reference to the name, which is quicker to push than to look up */
} Slot;

typedef struct View {
  Slot *slots;
  size_t count;
  size_t filled; /* the first so many are put into the table ahead of the call */
  int table;     /* a reference, or 0 */
  int metatable; /* of a userdata that leads to the table; 0 if the handler gets the table */
} View;

typedef struct Subscription Subscription;

struct Handler {
  Binding binding;
  Script *script;
  Subscription *subscription;
  Filter filter;
  const Field *gate; /* events in which it is below the subscription's floor are passed over */
  int read_names;    /* a reference to the set of names that it has read */
  /* If it takes these in place of an event. One is NULL where the schema lacks it. */
  const Field **arguments;
  uint64_t calls;
  View event;
  View args;
};

/* Calls the function on top, which is script->handler's, with script->event. */
void view_call(lua_State *lua, Script *script);
/* The view behind a value; NULL if it is no event. Raises an error if the event was kept. */
View *view_at(lua_State *lua, int index);
/* What a name means in that view of script->event; NULL if nothing. */
const Field *view_field(const Script *script, const View *view, const char *name);

/* copy.c: gcm.copy, gcm.field and gcm.symbol. They return nothing for a value that is no event. */
int view_copy(lua_State *lua);
int view_optional_field(lua_State *lua);
int view_symbol(lua_State *lua);
/* Copies the named members of an event or a table. */
int view_pick(lua_State *lua);
