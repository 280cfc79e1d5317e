/* Which rotated files belong to a log, and in which order they are read. */
#include <math.h>
#include <string.h>

#include "bindings/text/reading.h"
#include "io/archive.h"

enum { SELF = 1 };

static int free_cache(lua_State *lua) {
  directory_cache_free(lua_touserdata(lua, 1));
  return 0;
}

/* An engine has one, which lasts from one recording to the next. */
static DirectoryCache *directory_cache(lua_State *lua) {
  static const char key;
  if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &key) == LUA_TNIL) {
    lua_pop(lua, 1);
    *(DirectoryCache *)lua_newuserdatauv(lua, sizeof(DirectoryCache), 0) = (DirectoryCache){0};
    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, free_cache);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &key);
  }
  DirectoryCache *cache = lua_touserdata(lua, -1);
  lua_pop(lua, 1);
  return cache;
}

/* Files with like names beside a kernel trace are other recordings. */
static bool can_be_rotated(lua_State *lua) {
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  bool has_order = lua_getfield(lua, -1, "order") != LUA_TNIL;
  lua_getfield(lua, -2, "rank");
  bool is_log = strcmp(luaL_optstring(lua, -1, "log"), "log") == 0;
  lua_pop(lua, 3);
  return has_order || is_log;
}

/* What a sibling holds. */
typedef enum Content { SAME_FORMAT, OTHER_FORMAT, UNKNOWN_TEXT, NOT_TEXT } Content;

static bool is_text(const RotatedFile *file) {
  Error ignored = {0};
  Reader *reader = reader_open(file->path, file->name, &ignored);
  const uint8_t *head = NULL;
  size_t size = reader ? reader_peek(reader, SOURCE_HEAD_SIZE, &head) : 0;
  bool found = !size || lines_look_like_text(head, size) || archive_is_next(reader);
  reader_close(reader);
  return found;
}

/* Compares the file with the format on top of the stack, and finds its form and position. */
static Content examine(lua_State *lua, Reading *reading, RotatedFile *file) {
  if (!reading_detect_file(lua, reading, file))
    return is_text(file) ? UNKNOWN_TEXT : NOT_TEXT;
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  bool is_same = lua_rawequal(lua, -1, -2);
  lua_pop(lua, 1);
  if (!is_same)
    return OTHER_FORMAT;
  file->form = reading->parsing.log.file.form;
  if (!reading_find_position(lua, reading, &file->position))
    file->position = NAN;
  return SAME_FORMAT;
}

/* A part can be too short to be recognised. Reading it does no harm to a format that picks its
 * lines. */
static bool belongs(lua_State *lua, const RotatedFile *file, Content content) {
  bool picks_lines = lua_getfield(lua, -1, "lines") == LUA_TTABLE;
  lua_pop(lua, 1);
  return content == SAME_FORMAT ||
         (content == UNKNOWN_TEXT &&
          (file->number < 0 || (picks_lines && file->status.st_size > 0)));
}

static void report_unread(Source *source, const RotatedFile *file, Content content) {
  if (content == OTHER_FORMAT && !source->in_directory)
    source_warn(source, "%s is a log of another kind, and is not read with it", file->name);
  if (content == NOT_TEXT && file->is_packed) {
    source->lost++;
    source_warn(source, "its rotated file %s is packed in a way that gcm does not read; unpack it",
                file->name);
  }
}

/* Keeps the files that have the format on top of the stack, and reads them in their order. Below
 * the format lies what it detected. */
static void read_as_set(lua_State *lua, Reading *reading, RotatedFiles *files,
                        const struct stat *own) {
  Source *source = reading->parsing.source;
  FileForm form = {.field = reading->parsing.log.file.form.field};
  size_t kept = 0;
  for (size_t index = 0; index < files->count; index++) {
    RotatedFile file = files->items[index];
    bool is_own = rotation_same_file(&file.status, own);
    file.form = form;
    Content content = examine(lua, reading, &file);
    if (!is_own && !belongs(lua, &file, content)) {
      report_unread(source, &file, content);
      continue;
    }
    reading_ensure(lua, reading, is_own || source_open_sibling(source, file.path));
    files->items[kept++] = file;
  }
  files->count = kept;
  rotation_order(files);
  if (kept > 1)
    source_warn(source, "read as one log with its rotated files, %zu in all, starting with %s",
                kept, files->items[0].name);
  /* The clock is described from the oldest file. */
  for (size_t index = 0; index < kept; index++) {
    reading->parsing.log.files_taken = index + 1;
    if (reading_detect_file(lua, reading, &files->items[index])) {
      lua_pop(lua, 2);
      return;
    }
  }
  lua_setiuservalue(lua, SELF, READING_FORMAT);
  lua_setiuservalue(lua, SELF, READING_DETECTED);
}

bool reading_detect(lua_State *lua, Reading *reading) {
  Log *log = &reading->parsing.log;
  bool found = reading_detect_file(lua, reading, NULL);
  struct stat own;
  if ((found && !can_be_rotated(lua)) || !log->is_file ||
      fstat(reader_descriptor(log->reader), &own) != 0)
    return found;
  RotatedFiles *files = &log->files;
  reading_ensure(lua, reading, rotation_list(reading->parsing.source, directory_cache(lua), files));
  if (files->count < 2) {
    files->count = 0;
    return found;
  }
  /* A file that has just been rotated may hold nothing yet. */
  for (size_t index = 0; !found && index < files->count; index++)
    found = reading_detect_file(lua, reading, &files->items[index]);
  if (!found || !can_be_rotated(lua))
    return false;
  lua_getiuservalue(lua, SELF, READING_DETECTED);
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  read_as_set(lua, reading, files, &own);
  return true;
}
