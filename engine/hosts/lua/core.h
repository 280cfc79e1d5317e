/* The Lua module gcm.core: gcm.h for a host that is written in Lua. lua/meta/native/core.lua
 * describes it. */
#pragma once

#include <lauxlib.h>

#include "gcm.h"

typedef struct HostEngine {
  gcm *engine;
  gcm_result *result;
  lua_State *lua; /* the thread that is calling, with the engine at index 1 */
} HostEngine;

GCM_API int luaopen_gcm_core(lua_State *lua);

/* The engine at index 1. */
HostEngine *host_engine(lua_State *lua);
/* Returns true to Lua; or nil, the message and the status. */
int host_outcome(lua_State *lua, const HostEngine *host, gcm_status status);
/* The texts of the list at `index`, in memory that stays on the Lua stack. */
const char **host_texts(lua_State *lua, int index, size_t *count);

/* measure.c */
int host_measure(lua_State *lua);
int host_begin(lua_State *lua);
int host_stop(lua_State *lua);
int host_count(lua_State *lua);

/* callbacks.c. No Lua error may cross the engine, so one that a callback raises stops the call and
 * waits on the stack. */
typedef struct HostSink {
  lua_State *lua;
  int function; /* its index; it gets each text, or each whole value */
  int open;     /* the index of the tables being built */
  int failure;  /* the index of the error, or nil */
} HostSink;

/* Pushes what the sink needs. */
HostSink host_sink(lua_State *lua, int function);
/* Like host_outcome, but raises what the sink's function raised. */
int host_sink_outcome(const HostSink *sink, const HostEngine *host, gcm_status status);
int host_sink_item(void *sink, const gcm_item *item);
int host_sink_text(void *sink, const char *text, size_t size);
/* For gcm_options, with the HostEngine as context. */
int host_progress(void *host, uint64_t done, uint64_t total);
int host_print(void *host, const char *text, size_t size);
/* For gcm_options.stuck: says so and ends the process. */
void host_exit(void);
