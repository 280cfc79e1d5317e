#include "bindings/text/text.h"

#include <stdio.h>
#include <string.h>

#include "bindings/text/reading.h"
#include "sources/text/wrappers.h"

enum { SELF = 1 };

/* The tags of keywords, beside the numbers of handlers. */
enum { NO_HANDLER = 0, PASSED = -1 };

/* Lines are read in batches of about this many events, each in one protected call. */
enum { BATCH = 64 };

/* Calls `step` with `s` as its argument. The registry holds `s` under the source's address. */
static bool run(Source *source, lua_CFunction step) {
  Recording *recording = source->recording;
  lua_State *lua = recording->interpreter;
  if (!lua_checkstack(lua, LUA_MINSTACK))
    return source_no_memory(source);
  lua_pushcfunction(lua, script_explain);
  lua_pushcfunction(lua, step);
  if (source->state)
    lua_rawgetp(lua, LUA_REGISTRYINDEX, source);
  else
    lua_pushlightuserdata(lua, source);
  Script *script = script_of(lua);
  const Reading *reading = source->state;
  script->file = reading ? &reading->log.name : &source->path;
  script->line = reading ? &reading->line.number : NULL;
  int status = lua_pcall(lua, 1, 0, -3);
  script->file = NULL;
  script->line = NULL;
  if (status != LUA_OK)
    script_take_error(lua, status, GCM_USAGE, &recording->error);
  lua_pop(lua, 1);
  if (source->state)
    ((Reading *)source->state)->running = false;
  return !error_failed(&recording->error);
}

static Reading *enter(lua_State *lua) {
  Reading *reading = lua_touserdata(lua, SELF);
  reading->running = true;
  return reading;
}

static void close_text(Source *source) {
  Reading *reading = source->state;
  if (!reading)
    return;
  log_close(&reading->log);
  keywords_free(&reading->keywords);
  array_free(&reading->requests);
  array_free(&reading->passed);
  array_free(&reading->schemas);
  event_queue_free(&reading->queue);
  source->state = NULL;
  lua_pushnil(source->recording->interpreter);
  lua_rawsetp(source->recording->interpreter, LUA_REGISTRYINDEX, source);
}

static int detect_step(lua_State *lua) {
  Source *source = lua_touserdata(lua, 1);
  lua_settop(lua, 0);
  Reading *reading = reading_new(lua, source);
  lua_pushvalue(lua, SELF);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, source);
  source->state = reading;
  reading->is_known = reading_detect(lua, reading);
  keywords_free(&reading->keywords);
  return 0;
}

static bool detect_text(Source *source, const uint8_t *head, size_t size) {
  if (!source->recording->interpreter || !lines_look_like_text(head, size))
    return false;
  if (run(source, detect_step) && ((Reading *)source->state)->is_known)
    return true;
  close_text(source);
  return false;
}

static int build_step(lua_State *lua) {
  static const char *const ranks[] = {"none", "probes", "log", "trace", NULL};
  enum { FORMAT = SELF + 1 };
  Reading *reading = enter(lua);
  Source *source = reading->source;
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  lua_getfield(lua, FORMAT, "name");
  source->kind = intern_string(&source->recording->strings, lua_tostring(lua, -1));
  reading_ensure(lua, reading, source->kind);
  lua_getfield(lua, FORMAT, "rank");
  source->rank = (SourceRank)luaL_checkoption(lua, -1, "log", ranks);
  lua_getfield(lua, FORMAT, "single_lines");
  reading->has_single_lines = lua_toboolean(lua, -1);
  reading->log.may_prefetch = reading->has_single_lines && !reading->keeps_prefixes;
  lua_getfield(lua, FORMAT, "build");
  lua_pushvalue(lua, SELF);
  lua_getiuservalue(lua, SELF, READING_DETECTED);
  lua_call(lua, 2, 0);
  reading->built = true;
  return 0;
}

static bool open_text(Source *source) {
  return run(source, build_step);
}

static void choose_lines(lua_State *lua, Reading *reading) {
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  for (size_t index = 0; index < reading->requests.count; index++) {
    const Request *request = &reading->requests.items[index];
    int handler = request->is_passed ? PASSED : (int)index + 1;
    if (request->only_for && !reading_wants(reading, request->only_for))
      continue;
    reading_ensure(lua, reading,
                   request->text ? keywords_add(&reading->keywords, request->text,
                                                strlen(request->text), handler)
                                 : reading_add_lines(lua, -1, &reading->keywords, handler));
  }
  lua_pop(lua, 1);
  static const char *const marks[] = WRAPPER_MARKS;
  for (size_t index = 0; index < COUNT_OF(marks); index++)
    reading_ensure(
        lua, reading,
        keywords_add(&reading->keywords, marks[index], strlen(marks[index]), NO_HANDLER));
  reading->has_keywords = true;
}

/* A record may be under way, whose handler must still get the next line. */
static void call_each(lua_State *lua, Reading *reading, int list) {
  int handler = reading->handler;
  reading->handler = NO_HANDLER;
  lua_getiuservalue(lua, SELF, list);
  for (int index = 1; lua_rawgeti(lua, -1, index) == LUA_TFUNCTION; index++)
    lua_call(lua, 0, 0);
  lua_pop(lua, 2);
  reading->handler = handler;
}

static void report_unreadable(Reading *reading) {
  Unreadable *unreadable = &reading->unreadable;
  if (unreadable->count == 0)
    return;
  char list[UNREADABLE_LISTED * 24];
  int used = 0;
  for (uint64_t index = 0; index < unreadable->count && index < UNREADABLE_LISTED; index++)
    used += snprintf(list + used, sizeof list - (size_t)used, "%s%llu", index ? ", " : "",
                     (unsigned long long)unreadable->lines[index]);
  bool is_one = unreadable->count == 1;
  recording_warn(reading->source->recording,
                 "%s: %llu %s not be read, and %s left out: line%s %s%s", reading->log.name,
                 (unsigned long long)unreadable->count, is_one ? "record could" : "records could",
                 is_one ? "is" : "are", is_one ? "" : "s", list,
                 unreadable->count > UNREADABLE_LISTED ? " ..." : "");
  unreadable->count = 0;
}

/* With the handlers on top of the stack. */
static void handle_line(lua_State *lua, Reading *reading, Found found) {
  const Line *line = &reading->line;
  size_t at = 0, prefix = reading->keeps_prefixes ? line->prefix : 0, size = line->size + prefix;
  const char *text = line->text - prefix;
  if (!reading->wants_more) {
    found = keywords_find_again(&reading->keywords, text, size, found);
    if (!found.keyword || found.keyword->tag == NO_HANDLER)
      return;
    if (found.keyword->tag == PASSED) {
      reading->passed.count = 0;
      reading_ensure(lua, reading, bytes_append(&reading->passed, text, size));
      return;
    }
    reading->handler = found.keyword->tag;
    at = (size_t)(found.at - text);
  }
  reading->wants_more = false;
  if (line->overlong) {
    source_warn(reading->source, "a line longer than the limit of %d bytes is left out",
                LINE_LIMIT);
    reading_count_unreadable(reading, line->number);
    return;
  }
  lua_rawgeti(lua, -1, reading->handler);
  lua_pushlstring(lua, text, size);
  lua_pushinteger(lua, (lua_Integer)at + 1);
  lua_call(lua, 2, 0);
}

/* At the end of a file. False if there is nothing more to read for now. */
static bool move_on(lua_State *lua, Reading *reading) {
  Log *log = &reading->log;
  if (!log_is_growing(log) && log->files_taken == log->files.count) {
    call_each(lua, reading, READING_ON_FINISH);
    reading->ended = true;
  }
  report_unreadable(reading);
  LineStep step = log_next_file(log);
  reading_ensure(lua, reading, step != LINE_FAILED);
  if (step == LINE_READ)
    return true;
  /* Only the second time, since the rest of a record may be just about to be written. */
  if (!reading->ended && ++reading->idle_rounds == 2)
    call_each(lua, reading, READING_ON_IDLE);
  reading->is_idle = true;
  return false;
}

static int read_step(lua_State *lua) {
  Reading *reading = enter(lua);
  if (!reading->has_keywords)
    choose_lines(lua, reading);
  lua_getiuservalue(lua, SELF, READING_HANDLERS);
  while (reading->queue.events.count < BATCH) {
    Line line;
    Found found = {0};
    LineStep step =
        log_next(&reading->log, reading->wants_more ? NULL : &reading->keywords, &line, &found);
    reading_ensure(lua, reading, step != LINE_FAILED);
    if (step == LINE_READ) {
      reading->line = line;
      reading->idle_rounds = 0;
      handle_line(lua, reading, found);
    } else if (!move_on(lua, reading)) {
      break;
    }
  }
  return 0;
}

static bool note_thread(Source *source, const Event *event) {
  if (event->tid == NO_ID || (event->pid == NO_ID && !event->comm))
    return true;
  ThreadInfo *thread = threads_get(&source->recording->threads, event->tid);
  if (!thread)
    return source_no_memory(source);
  thread->pid = event->pid == NO_ID ? thread->pid : event->pid;
  if (!event->comm || (thread->comm && strcmp(thread->comm, event->comm) == 0))
    return true;
  thread->comm = intern_string(&source->recording->strings, event->comm);
  return thread->comm || source_no_memory(source);
}

static SourceStep next_event(Source *source, Event *event) {
  Reading *reading = source->state;
  EventQueue *queue = &reading->queue;
  for (;;) {
    while (queue->taken < queue->events.count) {
      *event = queue->events.items[queue->taken++];
      if (!note_thread(source, event))
        return SOURCE_FAILED;
      if (event->schema->wanted) {
        reading->delivering = true;
        return SOURCE_EVENT;
      }
    }
    queue->taken = queue->events.count = 0;
    arena_reset(&queue->payloads);
    if (reading->ended)
      return SOURCE_END;
    if (reading->is_idle) {
      reading->is_idle = false;
      return SOURCE_IDLE;
    }
    if (!run(source, read_step))
      return SOURCE_FAILED;
  }
}

const SourceFormat text_format = {
    .kind = "text",
    .detect = detect_text,
    .open = open_text,
    .next = next_event,
    .close = close_text,
};
