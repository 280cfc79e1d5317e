/* Which format a text has, and which rotated files belong to it. */
#include <string.h>

#include "bindings/text/reading.h"

/* How much of a program's own output may come before the first line of a known format. */
static const uint64_t SEARCH_LIMIT = UINT64_C(256) << 20;

enum { SELF = 1 };

bool reading_add_lines(lua_State *lua, int index, Keywords *keywords, int tag) {
  bool listed = lua_getfield(lua, index, "lines") == LUA_TTABLE;
  bool done = listed || keywords_add(keywords, "", 0, tag);
  for (int item = 1; done && listed && item <= (int)lua_rawlen(lua, -1); item++) {
    size_t size;
    lua_rawgeti(lua, -1, item);
    const char *text = luaL_checklstring(lua, -1, &size);
    done = keywords_add(keywords, text, size, tag);
    lua_pop(lua, 1);
  }
  lua_pop(lua, 1);
  return done;
}

static bool holds_keyword(const Keywords *keywords, const Line *line) {
  return keywords_find(keywords, line->text - line->prefix, line->prefix + line->size).keyword !=
         NULL;
}

static void gather_keywords(lua_State *lua, Reading *reading) {
  if (reading->parsing.keywords.list.count)
    return;
  reading_call_runtime(lua, "all", 0, 1);
  reading_ensure(lua, reading, reading_add_lines(lua, -1, &reading->parsing.keywords, 0));
  lua_pop(lua, 1);
}

static bool recognise(lua_State *lua, Reading *reading, const Line *line, bool is_late) {
  for (int with_prefix = 0; with_prefix <= (line->prefix > 0); with_prefix++) {
    reading_push_line(lua, line, with_prefix);
    lua_pushboolean(lua, is_late);
    reading_call_runtime(lua, "recognise", 2, 2);
    if (lua_toboolean(lua, -2)) {
      lua_setiuservalue(lua, SELF, READING_DETECTED);
      lua_setiuservalue(lua, SELF, READING_FORMAT);
      reading->parsing.keeps_prefixes = with_prefix;
      return true;
    }
    lua_pop(lua, 2);
  }
  return false;
}

/* Reads the current file up to a line that a format recognises. Past the head, only the lines that
 * hold one of `keywords` are shown to the formats. */
static bool search(lua_State *lua, Reading *reading) {
  Log *log = &reading->parsing.log;
  bool is_late = false;
  size_t index = 0;
  for (Line line; reader_offset(log->reader) < SEARCH_LIMIT;) {
    LineStep step = log_peek(log, index, &line);
    reading_ensure(lua, reading, step != LINE_FAILED);
    if (step == LINE_END && log->ahead_size < SOURCE_HEAD_SIZE) {
      if (!reader_wait(log->reader))
        break;
    } else if (step == LINE_END) {
      log_drop(log, index);
      index = 0;
      is_late = true;
      gather_keywords(lua, reading);
    } else if (line.size > 0 && (!is_late || holds_keyword(&reading->parsing.keywords, &line)) &&
               recognise(lua, reading, &line, is_late)) {
      log_drop(log, is_late ? index : 0);
      return true;
    } else {
      index++;
    }
  }
  return false;
}

static bool search_file(lua_State *lua, Reading *reading, const RotatedFile *file) {
  reading_ensure(lua, reading,
                 log_open(&reading->parsing.log, reading->parsing.source, file->path));
  return search(lua, reading);
}

/* What the format's `order` makes of the file's head; false if it makes nothing of it. */
static bool find_position(lua_State *lua, Reading *reading, RotatedFile *file) {
  if (!search_file(lua, reading, file))
    return false;
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  bool is_same = lua_rawequal(lua, -1, -2);
  lua_pop(lua, 1);
  int found = 0;
  Line line;
  for (size_t index = 0; is_same && !found; index++) {
    LineStep step = log_peek(&reading->parsing.log, index, &line);
    reading_ensure(lua, reading, step != LINE_FAILED);
    if (step == LINE_END)
      break;
    lua_pushvalue(lua, -1);
    reading_push_line(lua, &line, reading->parsing.keeps_prefixes);
    reading_call_runtime(lua, "position", 2, 1);
    file->position = lua_tonumberx(lua, -1, &found);
    lua_pop(lua, 1);
  }
  return is_same;
}

/* Keeps the files that have the format on top of the stack, and reads them in their order. */
static void read_as_set(lua_State *lua, Reading *reading, RotatedFiles *files,
                        const struct stat *own) {
  Source *source = reading->parsing.source;
  size_t kept = 0;
  for (size_t index = 0; index < files->count; index++) {
    RotatedFile file = files->items[index];
    bool is_own = rotation_same_file(&file.status, own);
    if (!find_position(lua, reading, &file) && !is_own && file.number >= 0)
      continue;
    reading_ensure(lua, reading, is_own || source_open_sibling(source, file.path));
    files->items[kept++] = file;
  }
  files->count = kept;
  rotation_order(files);
  if (kept > 1)
    source_warn(source, "read as one log with its rotated files, %zu in all, starting with %s",
                kept, files->items[0].path);
  /* The clock is described from the oldest file. */
  for (size_t index = 0; index < kept; index++) {
    reading->parsing.log.files_taken = index + 1;
    if (search_file(lua, reading, &files->items[index]))
      break;
  }
  lua_setiuservalue(lua, SELF, READING_FORMAT);
}

static bool can_be_rotated(lua_State *lua) {
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  bool has_order = lua_getfield(lua, -1, "order") != LUA_TNIL;
  lua_pop(lua, 2);
  return has_order;
}

static bool detect_set(lua_State *lua, Reading *reading, bool found) {
  Log *log = &reading->parsing.log;
  const char *path = reading->parsing.source->path;
  struct stat own;
  if (!log->is_file || fstat(reader_descriptor(log->reader), &own) != 0)
    return found;
  RotatedFiles *files = &log->files;
  reading_ensure(lua, reading, rotation_list(path, &log->paths, files));
  if (files->count < 2) {
    files->count = 0;
    return found;
  }
  /* A file that has just been rotated may hold nothing yet. */
  for (size_t index = 0; !found && index < files->count; index++)
    found = search_file(lua, reading, &files->items[index]);
  if (!found || !can_be_rotated(lua))
    return false;
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  read_as_set(lua, reading, files, &own);
  return true;
}

bool reading_detect(lua_State *lua, Reading *reading) {
  reading_ensure(lua, reading, log_open(&reading->parsing.log, reading->parsing.source, NULL));
  bool found = search(lua, reading);
  return (found && !can_be_rotated(lua)) || detect_set(lua, reading, found);
}
