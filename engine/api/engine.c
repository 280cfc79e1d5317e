#include "api/engine.h"

#include <string.h>

#include "api/components.h"
#include "bindings/common/items.h"

const char *gcm_version(void) {
  return GCM_VERSION;
}

static bool take_options(gcm_options *known, const gcm_options *given) {
  for (size_t i = sizeof *known; i < given->size; i++)
    if (((const char *)given)[i])
      return false;
  memcpy(known, given, given->size < sizeof *known ? given->size : sizeof *known);
  known->size = sizeof *known;
  return true;
}

gcm *gcm_new(const gcm_options *options) {
  gcm *engine = calloc(1, sizeof *engine);
  if (!engine)
    return NULL;
  engine->result.engine = engine;
  engine->script.components = &engine_components;
  engine->script.modules = engine_modules;
  if ((!options || take_options(&engine->script.options, options)) && script_open(&engine->script))
    return engine;
  gcm_free(engine);
  return NULL;
}

void gcm_free(gcm *engine) {
  if (engine)
    script_close(&engine->script);
  free(engine);
}

const char *gcm_error(const gcm *engine) {
  return engine ? engine->error.message : "there is no engine: gcm_new failed";
}

void gcm_interrupt(gcm *engine) {
  if (engine)
    script_interrupt(&engine->script);
}

static gcm_status call_with_two(gcm *engine, const char *function, const char *first,
                                const char *second) {
  const char *texts[] = {first ? first : "", second};
  return engine_call(engine, &(Call){.function = function, .texts = texts, .text_count = 2});
}

gcm_status gcm_configure(gcm *engine, const char *name, const char *value) {
  return call_with_two(engine, "configure", name, value);
}

gcm_status gcm_load(gcm *engine, const char *metric) {
  return call_with_two(engine, "load", metric, NULL);
}

gcm_status gcm_load_text(gcm *engine, const char *name, const char *script) {
  return call_with_two(engine, "load", name, script ? script : "");
}

gcm_status gcm_merge(gcm *engine, const char *name, const char *state) {
  return call_with_two(engine, "merge", name, state ? state : "");
}

gcm_status gcm_read(gcm *engine, const char *trace) {
  return gcm_read_joined(engine, &trace, 1);
}

typedef struct Texts {
  const char *const *items;
  size_t count;
} Texts;

static int push_texts(lua_State *lua, void *context) {
  const Texts *texts = context;
  lua_newtable(lua);
  for (size_t i = 0; i < texts->count; i++) {
    lua_pushstring(lua, texts->items[i]);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static gcm_status call_with_list(gcm *engine, const char *function, Texts texts) {
  return engine_call(
      engine, &(Call){.function = function, .push_arguments = push_texts, .context = &texts});
}

gcm_status gcm_read_joined(gcm *engine, const char *const *traces, size_t count) {
  return call_with_list(engine, "read", (Texts){traces, count});
}

gcm_status gcm_read_each(gcm *engine, const char *const *traces, size_t count) {
  return call_with_list(engine, "read_each", (Texts){traces, count});
}

static void take_growth(lua_State *lua, void *growth) {
  if (growth)
    *(gcm_growth *)growth = (gcm_growth)lua_tointeger(lua, -1);
}

gcm_status gcm_follow(gcm *engine, const char *trace, gcm_growth *growth) {
  return engine_call(engine, &(Call){.module = "gcm.engine.following",
                                     .function = "read",
                                     .texts = &trace,
                                     .text_count = 1,
                                     .take_result = take_growth,
                                     .context = growth});
}

typedef struct Fields {
  const gcm_item *items;
  size_t count;
} Fields;

static int push_fields(lua_State *lua, void *context) {
  const Fields *fields = context;
  lua_newtable(lua);
  lua_newtable(lua);
  lua_pushvalue(lua, -2);
  lua_rawseti(lua, -2, 1);
  for (size_t i = 0; i < fields->count; i++)
    items_add(lua, -1, &fields->items[i]);
  lua_pop(lua, 1);
  return 1;
}

gcm_status gcm_push(gcm *engine, const char *type, const gcm_item *fields, size_t count) {
  return engine_call(engine, &(Call){.function = "push",
                                     .texts = &type,
                                     .text_count = 1,
                                     .push_arguments = push_fields,
                                     .context = &(Fields){fields, count}});
}

gcm_status gcm_finish(gcm *engine, gcm_result **result) {
  gcm_status status = engine_call(engine, &(Call){.function = "finish"});
  if (result)
    *result = status == GCM_OK ? &engine->result : NULL;
  return status;
}

typedef struct Query {
  Texts arguments;
  Visitor visitor;
} Query;

static int push_query(lua_State *lua, void *context) {
  Query *query = context;
  push_texts(lua, &query->arguments);
  return 1 + engine_push_visitor(lua, &query->visitor);
}

gcm_status gcm_query(gcm *engine, const char *question, const char *const *arguments, size_t count,
                     gcm_item_fn visit, void *context) {
  Query query = {{arguments, count}, {.visit = visit, .context = context}};
  return engine_call(engine, &(Call){.function = "query",
                                     .texts = &question,
                                     .text_count = 1,
                                     .push_arguments = push_query,
                                     .context = &query});
}
