/* gcm.native.recording: opens and runs the engine's one recording. */
#include <sys/utsname.h>

#include "bindings/common/record.h"
#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/script.h"
#include "core/clock.h"
#include "core/merge.h"

/* For the calls that may run handlers or sources, which then use this Lua thread. */
static Recording *enter(lua_State *lua) {
  Recording *recording = script_recording(lua);
  recording->interpreter = lua;
  return recording;
}

static int leave(lua_State *lua, bool succeeded) {
  return succeeded ? 0 : script_raise_recording_error(lua);
}

/* ({symfs =, threads =, follow =}) */
static int open_recording(lua_State *lua) {
  Script *script = script_of(lua);
  script_close_recording(script);
  Recording *recording = script->recording = recording_new(script->components);
  if (!recording)
    return script_raise_no_memory(lua);
  recording->interpreter = lua;
  recording->go_on = script_reads_on;
  recording->may_use_threads = record_flag(lua, 1, "threads");
  recording->follow = record_flag(lua, 1, "follow");
  lua_getfield(lua, 1, "symfs");
  recording->symfs = script_to_value(lua, -1, &recording->arena).text;
  return 0;
}

static int close_recording(lua_State *lua) {
  script_close_recording(script_of(lua));
  return 0;
}

/* (path, name, in_directory) -> "opened" | "already" | "foreign", how a foreign file starts */
static int add_file(lua_State *lua) {
  Recording *recording = enter(lua);
  OpenResult result = recording_open_file(recording, luaL_checkstring(lua, 1),
                                          luaL_checkstring(lua, 2), lua_toboolean(lua, 3));
  leave(lua, result != OPEN_FAILED);
  lua_pushstring(lua, result == OPEN_DONE      ? "opened"
                      : result == OPEN_ALREADY ? "already"
                                               : "foreign");
  lua_pushlstring(lua, (const char *)recording->foreign_head, recording->foreign_size);
  return 2;
}

/* (name): an input whose events are pushed. */
static int add_pushed(lua_State *lua) {
  Source *source = source_new(enter(lua), luaL_checkstring(lua, 1));
  if (source)
    source->kind = "events";
  return leave(lua, source != NULL);
}

static bool remember_thread(Recording *recording, const Event *event) {
  if (event->tid == NO_ID)
    return true;
  ThreadInfo *thread = threads_get(&recording->threads, event->tid);
  if (thread && event->pid != NO_ID)
    thread->pid = event->pid;
  bool kept =
      thread && (!event->comm || (thread->comm = intern_string(&recording->strings, event->comm)));
  return kept || source_no_memory(event->source);
}

static int deliver_pushed(lua_State *lua) {
  Recording *recording = script_recording(lua);
  Event *event = recording->pushed.events.items;
  return leave(lua, remember_thread(recording, event) && merge_deliver(recording, event));
}

/* (type, fields) */
static int push(lua_State *lua) {
  Recording *recording = enter(lua);
  EventQueue *queue = &recording->pushed;
  Event header = event_blank(NULL);
  header.source = recording->sources.items[0];
  queue->events.count = 0;
  script_queue_event(lua, recording, queue, &header, 1, 2);
  return queue->events.count ? script_deliver(lua, deliver_pushed) : 0;
}

/* (from, to): widens what the pushed events cover. */
static int cover(lua_State *lua) {
  Source *source = script_recording(lua)->sources.items[0];
  source_cover(source, luaL_checkinteger(lua, 1));
  source_cover(source, luaL_checkinteger(lua, 2));
  return 0;
}

/* (input, pid or nil): its exclusive events about that process are dropped. */
static int supersede(lua_State *lua) {
  Source *source = script_recording(lua)->sources.items[luaL_checkinteger(lua, 1) - 1];
  return map_put(&source->superseded_pids, (uint32_t)luaL_optinteger(lua, 2, NO_ID), true)
             ? 0
             : script_raise_no_memory(lua);
}

/* (name) */
static int ask_for_stage(lua_State *lua) {
  Recording *recording = script_recording(lua);
  const char *name = intern_string(&recording->strings, luaL_checkstring(lua, 1));
  return name && array_push(&recording->asked_stages, name) ? 0 : script_raise_no_memory(lua);
}

static int start(lua_State *lua) {
  return leave(lua, merge_start(enter(lua)));
}

static int drain(lua_State *lua) {
  return leave(lua, dispatch_drain(enter(lua)));
}

/* (most events, until) */
static int run(lua_State *lua) {
  drain(lua);
  MergeState state = merge_run(enter(lua), (uint64_t)luaL_optinteger(lua, 1, LUA_MAXINTEGER),
                               luaL_optinteger(lua, 2, INT64_MAX));
  leave(lua, state != MERGE_FAILED && !error_failed(&script_recording(lua)->error));
  lua_pushstring(lua, state == MERGE_ENDED ? "ended" : state == MERGE_IDLE ? "idle" : "stopped");
  return 1;
}

static int stop_following(lua_State *lua) {
  script_recording(lua)->follow = false;
  return 0;
}

/* Ends the reading early, though a few more events may come. */
static int stop(lua_State *lua) {
  script_recording(lua)->stopped = true;
  return 0;
}

/* -> the architecture that an input names, else this machine's */
static int machine(lua_State *lua) {
  const Recording *recording = script_of(lua)->recording;
  for (size_t i = 0; recording && i < recording->sources.count; i++) {
    if (recording->sources.items[i]->machine) {
      lua_pushstring(lua, recording->sources.items[i]->machine);
      return 1;
    }
  }
  struct utsname host;
  lua_pushstring(lua, uname(&host) == 0 ? host.machine : "");
  return 1;
}

static int now(lua_State *lua) {
  lua_pushinteger(lua, time_now());
  return 1;
}

static int finish(lua_State *lua) {
  return leave(lua, merge_finish(enter(lua)));
}

/* (warning): marks the last input as cut. */
static int cut(lua_State *lua) {
  Recording *recording = script_recording(lua);
  recording->sources.items[recording->sources.count - 1]->truncated = true;
  recording_warn(recording, "%s", luaL_checkstring(lua, 1));
  return 0;
}

static int warn(lua_State *lua) {
  recording_warn(script_recording(lua), "%s", luaL_checkstring(lua, 1));
  return 0;
}

/* (forget) -> whether the host has asked to stop */
static int interrupted(lua_State *lua) {
  Script *script = script_of(lua);
  lua_pushboolean(lua, script->interrupted);
  if (lua_gettop(lua) > 1 && lua_toboolean(lua, 1))
    script->interrupted = false;
  return 1;
}

static Value time_value(int64_t time) {
  return time == NO_TIME ? value_nil() : value_integer(time);
}

static void push_input(lua_State *lua, const Recording *recording, const Source *source) {
  uint64_t events = 0;
  for (size_t i = 0; i < recording->dispatch.schemas.count; i++) {
    const Schema *schema = recording->dispatch.schemas.items[i];
    events += schema->source == source && !schema->auxiliary ? schema->count : 0;
  }
  lua_createtable(lua, 0, 6);
  script_set_field(lua, "path", value_string(source->path));
  script_set_field(lua, "kind", value_string(source->kind));
  script_set_field(lua, "events", value_integer((int64_t)events));
  script_set_field(lua, "lost",
                   value_integer(source->lost > INT64_MAX ? INT64_MAX : (int64_t)source->lost));
  script_set_field(lua, "truncated", value_boolean(source->truncated));
  if (recording->sources.count > 1)
    script_set_field(lua, "clock_error", value_integer(source->clock_error));
  script_set_field(lua, "rank", value_integer(source->rank));
}

/* -> gcm.RecordingInfo */
static int describe(lua_State *lua) {
  const Recording *recording = script_recording(lua);
  lua_createtable(lua, 0, 8);
  script_set_field(lua, "start", time_value(recording->start));
  script_set_field(lua, "stop", time_value(recording->end));
  bool lags =
      recording->horizon && recording->horizon != INT64_MAX && clock_is_live(recording->end);
  script_set_field(lua, "horizon", time_value(lags ? recording->horizon : NO_TIME));
  script_set_field(lua, "to_unix", time_value(recording->to_unix));
  script_set_field(lua, "late", value_integer((int64_t)recording->late));
  lua_newtable(lua);
  for (size_t i = 0; i < recording->sources.count; i++) {
    push_input(lua, recording, recording->sources.items[i]);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  lua_setfield(lua, -2, "inputs");
  lua_newtable(lua);
  for (size_t i = 0; i < recording->warnings.count; i++) {
    lua_pushstring(lua, recording->warnings.items[i]);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  lua_setfield(lua, -2, "warnings");
  lua_newtable(lua);
  for (size_t i = 0; i < recording->open_files.count; i++) {
    FileIdentity file = recording->open_files.items[i];
    lua_pushfstring(lua, "%I:%I", (lua_Integer)file.device, (lua_Integer)file.inode);
    lua_rawseti(lua, -2, (lua_Integer)i + 1);
  }
  lua_setfield(lua, -2, "files");
  return 1;
}

static int call_delivering(lua_State *lua) {
  return script_deliver(lua, lua_tocfunction(lua, lua_upvalueindex(1)));
}

int luaopen_gcm_native_recording(lua_State *lua) {
  static const luaL_Reg delivering[] = {{"ask_for_stage", ask_for_stage},
                                        {"start", start},
                                        {"run", run},
                                        {"drain", drain},
                                        {"finish", finish}};
  static const luaL_Reg functions[] = {{"open", open_recording},
                                       {"close", close_recording},
                                       {"add_file", add_file},
                                       {"add_pushed", add_pushed},
                                       {"push", push},
                                       {"cover", cover},
                                       {"supersede", supersede},
                                       {"stop_following", stop_following},
                                       {"now", now},
                                       {"stop", stop},
                                       {"machine", machine},
                                       {"warn", warn},
                                       {"cut", cut},
                                       {"interrupted", interrupted},
                                       {"describe", describe},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  for (size_t i = 0; i < COUNT_OF(delivering); i++) {
    lua_pushcfunction(lua, delivering[i].func);
    lua_pushcclosure(lua, call_delivering, 1);
    lua_setfield(lua, -2, delivering[i].name);
  }
  return 1;
}
