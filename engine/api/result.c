#include <math.h>

#include "api/engine.h"

typedef struct Lookup {
  size_t scope;
  int64_t integer;
  double real;
} Lookup;

static gcm_status call_on(gcm_result *result, Call call) {
  call.module = "gcm.engine.results";
  return engine_call(result ? result->engine : NULL, &call);
}

static int push_scope(lua_State *lua, void *context) {
  lua_pushinteger(lua, (lua_Integer)((const Lookup *)context)->scope);
  return 1;
}

static void take_number(lua_State *lua, void *context) {
  Lookup *lookup = context;
  lookup->real = lua_tonumber(lua, -1);
  lookup->integer = lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : llround(lookup->real);
}

static gcm_status look_up(gcm_result *result, const char *function, const char *name,
                          Lookup *lookup) {
  return call_on(result, (Call){.function = function,
                                .texts = &name,
                                .text_count = 1,
                                .push_arguments = push_scope,
                                .take_result = take_number,
                                .context = lookup});
}

size_t gcm_result_scopes(gcm_result *result) {
  Lookup lookup = {0};
  look_up(result, "scope_count", NULL, &lookup);
  return (size_t)lookup.integer;
}

gcm_status gcm_result_integer(gcm_result *result, size_t scope, const char *name, int64_t *value) {
  Lookup lookup = {.scope = scope};
  gcm_status status = look_up(result, "value", name, &lookup);
  if (status == GCM_OK)
    *value = lookup.integer;
  return status;
}

gcm_status gcm_result_real(gcm_result *result, size_t scope, const char *name, double *value) {
  Lookup lookup = {.scope = scope};
  gcm_status status = look_up(result, "value", name, &lookup);
  if (status == GCM_OK)
    *value = lookup.real;
  return status;
}

gcm_status gcm_result_status(gcm_result *result) {
  return call_on(result, (Call){.function = "status"});
}

gcm_status gcm_check(gcm_result *result, const char *budget) {
  return call_on(result, (Call){.function = "check", .texts = &budget, .text_count = 1});
}

gcm_status gcm_result_walk(gcm_result *result, gcm_item_fn visit, void *context) {
  return call_on(result, (Call){.function = "walk",
                                .push_arguments = engine_push_visitor,
                                .context = &(Visitor){.visit = visit, .context = context}});
}

gcm_status gcm_result_write(gcm_result *result, const char *format, gcm_write_fn write,
                            void *context) {
  return call_on(result, (Call){.function = "write",
                                .texts = &format,
                                .text_count = 1,
                                .push_arguments = engine_push_visitor,
                                .context = &(Visitor){.write = write, .context = context}});
}
