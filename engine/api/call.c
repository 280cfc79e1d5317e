#include "api/engine.h"
#include "api/watchdog.h"
#include "bindings/common/items.h"

static int call_protected(lua_State *lua) {
  const Call *call = lua_touserdata(lua, 1);
  script_require(lua, "gcm.engine");
  if (call->module)
    script_require(lua, call->module);
  lua_getfield(lua, -1, call->function);
  luaL_checkstack(lua, (int)call->text_count + LUA_MINSTACK, NULL);
  for (size_t i = 0; i < call->text_count; i++)
    lua_pushstring(lua, call->texts[i]);
  int further = call->push_arguments ? call->push_arguments(lua, call->context) : 0;
  lua_call(lua, (int)call->text_count + further, 1);
  if (call->take_result)
    call->take_result(lua, call->context);
  return 0;
}

gcm_status engine_call(gcm *engine, const Call *call) {
  if (!engine || engine->busy)
    return GCM_USAGE;
  Script *script = &engine->script;
  lua_State *lua = script->lua;
  engine->busy = true;
  int64_t allocated_before = meter_allocated(engine->meter);
  error_clear(&engine->error);
  script_start_clock(script);
  lua_pushcfunction(lua, script_explain);
  lua_pushcfunction(lua, call_protected);
  lua_pushlightuserdata(lua, (void *)(uintptr_t)call);
  Watchdog watchdog = watchdog_start(script);
  int status = lua_pcall(lua, 1, 0, 1);
  watchdog_stop(watchdog);
  if (status != LUA_OK)
    script_take_error(lua, status, GCM_USAGE, &engine->error);
  /* Running out of memory can leave a handler half called. */
  if (script->event || engine->error.status == GCM_NO_MEMORY)
    script_close_recording(script);
  lua_settop(lua, 0);
  /* The collections that Lua makes in need run no finalizers, which free the instruments. */
  if (engine->error.status == GCM_NO_MEMORY)
    lua_gc(lua, LUA_GCCOLLECT);
  /* What the engine allocates for a call inside a region is not the program's. */
  if (engine->meter && engine->meter->running)
    engine->meter->current.allocated += meter_allocated(engine->meter) - allocated_before;
  engine->busy = false;
  return engine->error.status;
}

static int call_visitor(lua_State *lua) {
  const Visitor *visitor = lua_touserdata(lua, lua_upvalueindex(1));
  bool go_on;
  if (visitor->write) {
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    go_on = !visitor->write(visitor->context, text, size);
  } else {
    go_on = !visitor->visit || items_walk(lua, 1, NULL, visitor->visit, visitor->context);
  }
  return go_on ? 0 : script_raise(lua, GCM_USAGE, "the callback stopped the output");
}

int engine_push_visitor(lua_State *lua, void *visitor) {
  lua_pushlightuserdata(lua, visitor);
  lua_pushcclosure(lua, call_visitor, 1);
  return 1;
}
