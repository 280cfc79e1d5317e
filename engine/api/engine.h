/* The public functions are thin: each calls a function of the engine's own Lua, protected. */
#pragma once

#include "bindings/script/script.h"
#include "os/meter.h"

struct gcm_result {
  gcm *engine;
};

struct gcm {
  Script script;
  Error error;
  gcm_result result;
  Meter *meter; /* of the regions, once there has been one; the Lua state owns it */
  bool busy;    /* a callback may not call back in */
};

typedef struct Call {
  const char *module; /* NULL: gcm.engine */
  const char *function;
  const char *const *texts; /* the first arguments; NULL is nil */
  size_t text_count;
  /* Each may be NULL, and may raise Lua errors. The first pushes further arguments and returns how
   * many; the second finds the function's result on top. */
  int (*push_arguments)(lua_State *lua, void *context);
  void (*take_result)(lua_State *lua, void *context);
  void *context;
} Call;

gcm_status engine_call(gcm *engine, const Call *call);

typedef struct Visitor {
  gcm_item_fn visit;
  gcm_write_fn write;
  void *context;
} Visitor;

/* A push_arguments for a Visitor: a function that walks its argument, or writes it if the visitor
 * has `write`. It raises an error when the callback says stop. */
int engine_push_visitor(lua_State *lua, void *visitor);
