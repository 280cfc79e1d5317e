/* Regions and commands. A region enters the engine's Lua only to open its counters, and now and
 * then to have the stored measurements evaluated. */
#include <errno.h>
#include <unistd.h>

#include "api/engine.h"
#include "bindings/system/counters.h"

/* Bounds the stored measurements to some tens of megabytes. */
enum { MEASUREMENTS_BETWEEN_EVALUATIONS = 1 << 18 };

static int push_thread(lua_State *lua, void *context) {
  (void)context;
  lua_pushinteger(lua, getpid());
  lua_pushinteger(lua, gettid());
  return 2;
}

static void take_meter(lua_State *lua, void *context) {
  gcm *engine = context;
  engine->meter = counters_check_meter(lua, -1);
  engine->meter->thread = gettid();
}

static gcm_status fail(gcm *engine, gcm_status status, const char *message) {
  error_clear(&engine->error);
  error_set(&engine->error, status, "%s", message);
  return status;
}

static gcm_status outcome_of_reading(gcm *engine, int failure) {
  if (failure == ENOMEM)
    return fail(engine, GCM_NO_MEMORY, "out of memory");
  return failure ? fail(engine, GCM_BAD_INPUT,
                        "the counters cannot be read; were their descriptors closed?")
                 : GCM_OK;
}

gcm_status gcm_begin(gcm *engine) {
  if (!engine || engine->busy)
    return GCM_USAGE;
  if (engine->meter && engine->meter->running)
    return fail(engine, GCM_USAGE,
                "gcm_begin: a region is open already; nest with a second engine");
  if (!engine->meter || engine->meter->thread != gettid()) {
    gcm_status status = engine_call(engine, &(Call){.function = "open_region",
                                                    .push_arguments = push_thread,
                                                    .take_result = take_meter,
                                                    .context = engine});
    if (status != GCM_OK || !engine->meter)
      return status;
  }
  return outcome_of_reading(engine, meter_start(engine->meter));
}

gcm_status gcm_end(gcm *engine, int64_t ops) {
  if (!engine || engine->busy)
    return GCM_USAGE;
  Meter *meter = engine->meter;
  if (!meter || !meter->running)
    return fail(engine, GCM_USAGE, "gcm_end: no region is open; call gcm_begin first");
  int failure = meter_stop(meter, ops);
  if (failure)
    return outcome_of_reading(engine, failure);
  if (ops < 0 || meter->thread != gettid()) {
    meter_drop_measurement(meter);
    return fail(engine, GCM_USAGE,
                ops < 0 ? "gcm_end: the number of operations cannot be negative"
                        : "gcm_end: a region must end on the thread that began it");
  }
  return meter->measurements.count < MEASUREMENTS_BETWEEN_EVALUATIONS
             ? GCM_OK
             : engine_call(engine, &(Call){.module = "gcm.engine.measuring.regions",
                                           .function = "evaluate"});
}

typedef struct CommandRun {
  const char *const *words;
  int64_t ops;
} CommandRun;

static int push_command(lua_State *lua, void *context) {
  const CommandRun *run = context;
  lua_newtable(lua);
  for (lua_Integer i = 0; run->words && run->words[i]; i++) {
    lua_pushstring(lua, run->words[i]);
    lua_rawseti(lua, -2, i + 1);
  }
  lua_pushinteger(lua, run->ops);
  return 2;
}

gcm_status gcm_count(gcm *engine, const char *const *command, int64_t ops) {
  return engine_call(engine, &(Call){.function = "count",
                                     .push_arguments = push_command,
                                     .context = &(CommandRun){command, ops}});
}
