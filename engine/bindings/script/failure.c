/* Errors on their way between C and Lua, and what a script's author is told. */
#include <string.h>

#include "base/text.h"
#include "bindings/script/natives.h"
#include "bindings/script/script.h"

enum { TRACEBACK_DEPTH = 12, SEARCHED_DEPTH = 200 };

int script_raise(lua_State *lua, gcm_status status, const char *message) {
  lua_createtable(lua, 0, 2);
  lua_pushinteger(lua, status);
  lua_setfield(lua, -2, "status");
  lua_pushstring(lua, message);
  lua_setfield(lua, -2, "message");
  return lua_error(lua);
}

int script_raise_recording_error(lua_State *lua) {
  const Error *error = &script_recording(lua)->error;
  return script_raise(lua, error->status, error->message);
}

int script_raise_no_memory(lua_State *lua) {
  const Recording *recording = script_of(lua)->recording;
  /* A limit may have refused the memory, and said why. */
  if (recording && error_failed(&recording->error))
    return script_raise_recording_error(lua);
  return script_raise(lua, GCM_NO_MEMORY, "out of memory");
}

bool script_is_engine_code(const lua_Debug *frame) {
  static const char *const OWN[] = {"@lua/gcm/engine/", "@lua/gcm/script/", "@lua/gcm/counters/",
                                    "@lua/gcm/record/", "@lua/gcm/result/", "@lua/gcm/formats/"};
  for (size_t i = 0; i < COUNT_OF(OWN); i++)
    if (starts_with(frame->source, OWN[i]))
      return true;
  return *frame->what == 'C';
}

/* Steps to the next frame of a script, from *level on. */
static bool next_script_frame(lua_State *lua, int *level, lua_Debug *frame) {
  while (*level < SEARCHED_DEPTH && lua_getstack(lua, (*level)++, frame))
    if (lua_getinfo(lua, "Sln", frame) && !script_is_engine_code(frame))
      return true;
  return false;
}

int script_error(lua_State *lua, const char *format, ...) {
  luaL_checkstack(lua, 4, NULL);
  va_list args;
  va_start(args, format);
  const char *message = lua_pushvfstring(lua, format, args);
  va_end(args);
  lua_Debug frame;
  int level = 0;
  if (!next_script_frame(lua, &level, &frame))
    return script_raise(lua, GCM_USAGE, message);
  lua_pushfstring(lua, "%s:%d: %s", frame.short_src, frame.currentline, message);
  return lua_error(lua);
}

static void add_event(luaL_Buffer *text, const Event *event) {
  lua_State *lua = text->L;
  lua_pushfstring(lua, "\n  while handling %s", event->schema->name);
  luaL_addvalue(text);
  if (event->time != NO_TIME) {
    lua_pushfstring(lua, " at time %I", (lua_Integer)event->time);
    luaL_addvalue(text);
  }
  if (event->tid != NO_ID) {
    lua_pushfstring(lua, " on thread %d", (int)event->tid);
    luaL_addvalue(text);
  }
  if (event->source) {
    lua_pushfstring(lua, " from %s", event->source->path);
    luaL_addvalue(text);
  }
}

static bool is_failure(lua_State *lua, int index) {
  if (!lua_istable(lua, index))
    return false;
  index = lua_absindex(lua, index);
  bool has_status = false;
  bool has_message = false;
  /* A walk allocates nothing, as looking the keys up might. */
  for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
    const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
    has_status |= strcmp(key, "status") == 0 && lua_isinteger(lua, -1);
    has_message |= strcmp(key, "message") == 0 && lua_type(lua, -1) == LUA_TSTRING;
  }
  return has_status && has_message;
}

/* Shipped scripts work on sound files, so when one fails over a file, its user can do nothing with
 * a traceback. Before reading starts, a wrong setting is the likelier cause. */
static bool is_fault_of_input(lua_State *lua) {
  const Script *script = script_of(lua);
  const Recording *recording = script->recording;
  if (!recording || !recording->sources.count || !recording->sources.items[0]->reader ||
      script->interrupted || script_is_late(script))
    return false;
  bool reading = false;
  lua_Debug frame;
  for (int level = 0; next_script_frame(lua, &level, &frame);) {
    if (!starts_with(frame.source, "@lua/gcm/") && !starts_with(frame.source, "=metrics/"))
      return false;
    reading |= recording->started || starts_with(frame.source, "@lua/gcm/sources/");
  }
  return reading;
}

static int blame_input(lua_State *lua, const char *message) {
  const Script *script = script_of(lua);
  const Event *event = script->event;
  const char *file = event && event->source ? event->source->path
                     : script->file         ? *script->file
                                            : script->recording->sources.items[0]->path;
  const char *place = event ? lua_pushfstring(lua, "at time %I: cannot make sense of a %s event",
                                              (lua_Integer)event->time, event->schema->name)
                      : script->line ? lua_pushfstring(lua, "at line %I: cannot make sense of it",
                                                       (lua_Integer)*script->line)
                                     : "cannot make sense of the recording";
  lua_createtable(lua, 0, 2);
  lua_pushinteger(lua, GCM_BAD_INPUT);
  lua_setfield(lua, -2, "status");
  lua_pushfstring(lua,
                  "%s: %s; the file is damaged, or of a version that gcm does not know. If it is "
                  "neither, report this: %s",
                  file, place, message);
  lua_setfield(lua, -2, "message");
  return 1;
}

int script_explain(lua_State *lua) {
  if (is_failure(lua, 1))
    return 1;
  const char *message = luaL_tolstring(lua, 1, NULL);
  if (is_fault_of_input(lua))
    return blame_input(lua, message);
  const char *meant = script_meant_function(lua, message);
  if (meant)
    message = lua_pushfstring(lua, "%s; the nearest is `%s`", message, meant);
  luaL_Buffer text;
  luaL_buffinit(lua, &text);
  luaL_addstring(&text, message);
  if (script_of(lua)->event)
    add_event(&text, script_of(lua)->event);
  lua_Debug frame;
  int level = 0;
  for (int shown = 0; shown < TRACEBACK_DEPTH && next_script_frame(lua, &level, &frame); shown++) {
    lua_pushfstring(lua, "%s\n  %s:%d%s%s", shown ? "" : "\nstack traceback:", frame.short_src,
                    frame.currentline, frame.name ? ": in " : "", frame.name ? frame.name : "");
    luaL_addvalue(&text);
  }
  luaL_pushresult(&text);
  return 1;
}

bool script_take_error(lua_State *lua, int lua_status, gcm_status status, Error *error) {
  const char *message = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "unknown error";
  if (is_failure(lua, -1))
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
      if (lua_isinteger(lua, -1))
        status = (gcm_status)lua_tointeger(lua, -1);
      else if (lua_type(lua, -1) == LUA_TSTRING)
        message = lua_tostring(lua, -1);
    }
  size_t limit = script_of(lua)->options.memory_limit;
  bool no_memory = lua_status == LUA_ERRMEM || strcmp(message, "not enough memory") == 0;
  if (no_memory && limit)
    error_set(error, GCM_NO_MEMORY,
              "out of memory: scripts may hold %zu bytes; raise that with --memory-limit", limit);
  else if (no_memory)
    error_no_memory(error);
  else
    error_set(error, status > GCM_OK && status <= GCM_NULL ? status : GCM_USAGE, "%s", message);
  lua_pop(lua, 1);
  return false;
}

static int blame(lua_State *lua) {
  return script_error(lua, "%s", luaL_checkstring(lua, 1));
}

/* -> "file:line" of the script that is running, if any */
static int site(lua_State *lua) {
  lua_Debug frame;
  int level = 0;
  if (!next_script_frame(lua, &level, &frame))
    return 0;
  lua_pushfstring(lua, "%s:%d", frame.short_src, frame.currentline);
  return 1;
}

int luaopen_gcm_native_failure(lua_State *lua) {
  static const luaL_Reg functions[] = {{"blame", blame},
                                       {"explain", script_explain},
                                       {"site", site},
                                       {"watch_coroutine", script_watch_coroutine},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
