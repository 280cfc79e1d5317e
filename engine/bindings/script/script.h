/* The Lua state in which metrics, adapters and the engine's own Lua run. One per engine. */
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "bindings/common/heap.h"
#include "core/recording.h"

typedef struct Handler Handler;

typedef struct Script {
  lua_State *lua;
  gcm_options options;
  const Components *components; /* for each recording */
  const luaL_Reg *modules;      /* that the engine's own Lua can require */
  ScriptHeap heap;
  size_t memory;
  int64_t deadline; /* on CLOCK_MONOTONIC, or 0 */
  int64_t next_progress;
  atomic_bool interrupted;
  int64_t interrupted_since; /* when the running handler was first seen to go on after that */
  uint64_t interrupted_turn;

  Recording *recording;  /* the open one, or NULL */
  uint64_t generation;   /* counts recordings */
  ARRAY(int) references; /* what the recording keeps alive */

  const char *const *file; /* where the running text source keeps its file's name, or NULL */
  const uint64_t *line;    /* and its line's number, once it has one */

  int event_metatable; /* a reference, or 0 */
  Handler *handler;    /* that is running, or NULL */
  const Event *event;  /* that it was given */
  uint64_t turn;       /* counts calls of handlers */
  bool at_given;       /* by m:at, for the rest of this handler */
  Place at;
  bool finishing; /* adds go to one scope alone */
  ScopeId finishing_scope;
} Script;

static inline Script *script_of(lua_State *lua) {
  return *(Script **)lua_getextraspace(lua);
}

/* state.c. `script` is zeroed but for its options, components and modules. */
bool script_open(Script *script);
void script_close(Script *script);
void script_close_recording(Script *script);
/* Pushes a module of the engine's own. */
void script_require(lua_State *lua, const char *name);
/* The open recording. Raises an error without one. */
Recording *script_recording(lua_State *lua);
/* Pops a value and keeps it in the registry for as long as the recording is open. */
int script_keep(lua_State *lua);

/* events.c. Runs `step` with the arguments of the calling function. Whatever may deliver an event
 * runs inside it, since one protected call for all handlers is much quicker than one for each. So
 * no C function between the two may hold what an error's jump would lose. */
int script_deliver(lua_State *lua, lua_CFunction step);

/* limits.c */
void *script_allocate(void *script, void *memory, size_t old_size, size_t size);
/* Counts memory outside Lua's heap towards the limit, and raises an error if it has grown past it.
 * `*charged` is what its owner took until now, and becomes `size`. */
void script_recharge(lua_State *lua, size_t *charged, size_t size);
void script_start_clock(Script *script);
bool script_is_late(const Script *script);
/* Safe in a signal handler. */
void script_interrupt(Script *script);
/* A Lua function for a coroutine to call first: script_interrupt reaches only the main thread. */
int script_watch_coroutine(lua_State *lua);
/* Tells the host, now and then. */
void script_report_progress(Script *script, uint64_t done, uint64_t total);
bool script_reads_on(Recording *recording);

/* failure.c. A failure is raised as {status =, message =}. */
int script_raise(lua_State *lua, gcm_status status, const char *message);
int script_raise_recording_error(lua_State *lua);
int script_raise_no_memory(lua_State *lua);
/* Like luaL_error, but blames the innermost line that is not in the engine's own Lua. */
int script_error(lua_State *lua, const char *format, ...);
/* `frame` has its source filled in. */
bool script_is_engine_code(const lua_Debug *frame);
/* A message handler: adds the event being handled and a traceback. */
int script_explain(lua_State *lua);
/* Pops what a failed lua_pcall left. A script's own error gets `status`. Returns false. */
bool script_take_error(lua_State *lua, int lua_status, gcm_status status, Error *error);

/* misspelling.c. In a message handler: the function nearest to one that the message says is nil,
 * or NULL. */
const char *script_meant_function(lua_State *lua, const char *message);

/* stacks.c */
void script_install_stacks(lua_State *lua);
/* NULL if the value is not a stack of the open recording. */
const Stack *script_to_stack(lua_State *lua, int index);
