/* Which format a text file has, whether it is an export, and whether it is newest first. */
#include "bindings/text/parsers.h"
#include "bindings/text/reading.h"

/* How much of a program's own output may come before the first line of a known format. */
static const uint64_t SEARCH_LIMIT = UINT64_C(256) << 20;

/* The direction of a log is judged by so many steps of its stamps, within so many bytes. */
enum { DIRECTION_STEPS = 12, DIRECTION_SIZE = 1 << 20 };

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

static bool peek(lua_State *lua, Reading *reading, size_t index, size_t limit, Line *line) {
  LineStep step = log_file_peek(&reading->parsing.log.file, index, limit, line);
  reading_ensure(lua, reading, step != LINE_FAILED);
  return step == LINE_READ;
}

static bool holds_keyword(const Keywords *keywords, const Line *line) {
  Line whole = line_as_seen(*line, true);
  return keywords_find(keywords, whole.text, whole.size).keyword != NULL;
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
      reading->parsing.log.sequence.selection.with_prefix = with_prefix;
      return true;
    }
    lua_pop(lua, 2);
  }
  return false;
}

/* Reads the current file up to a line that a format recognises, and gives that line's index in the
 * head. Past the first head, only the lines that hold a keyword are shown to the formats. */
static bool find_known_line(lua_State *lua, Reading *reading, size_t *index) {
  Log *log = &reading->parsing.log;
  bool is_late = false;
  *index = 0;
  for (Line line; reader_offset(log->reader) < SEARCH_LIMIT || log->file.reversal;) {
    if (peek(lua, reading, *index, SOURCE_HEAD_SIZE, &line)) {
      if (line.size > 0 && (!is_late || holds_keyword(&reading->parsing.keywords, &line)) &&
          recognise(lua, reading, &line, is_late)) {
        size_t dropped = is_late ? *index : 0;
        log_file_drop(&log->file, dropped);
        *index -= dropped;
        return true;
      }
      ++*index;
    } else if (log->file.head_size >= SOURCE_HEAD_SIZE) {
      log_file_drop(&log->file, *index);
      *index = 0;
      is_late = true;
      gather_keywords(lua, reading);
    } else if (!reader_wait(log->reader)) {
      break;
    }
  }
  return false;
}

/* A format may know a line of an export by the record inside it, before the cell that holds the
 * record has ended. The field is that of the first known line inside, if there is one. */
static uint32_t find_field(lua_State *lua, Reading *reading, size_t index) {
  for (Line line; peek(lua, reading, index, SOURCE_HEAD_SIZE, &line); index++)
    if (line.field && recognise(lua, reading, &line, false))
      return line.field;
  return 0;
}

static void choose_stamps(lua_State *lua, Reading *reading) {
  Selection *selection = &reading->parsing.log.sequence.selection;
  int top = lua_gettop(lua);
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  lua_getfield(lua, top + 1, "name");
  const LineParser *parser = parser_named(lua_tostring(lua, -1));
  selection->stamp = NULL;
  selection->jitter = 0;
  if (parser && lua_getfield(lua, top + 1, "parser") != LUA_TNIL) {
    selection->stamp = parser->stamp;
    selection->jitter = parser->jitter;
  } else if (lua_getfield(lua, top + 1, "stamps") == LUA_TTABLE) {
    reading_compile_stamps(lua, selection);
  }
  lua_settop(lua, top);
}

static bool has_order(lua_State *lua) {
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  bool found = lua_getfield(lua, -1, "order") != LUA_TNIL;
  lua_pop(lua, 2);
  return found;
}

static bool call_order(lua_State *lua, const Line *line, double *position) {
  lua_getiuservalue(lua, SELF, READING_FORMAT);
  reading_push_line(lua, line, false);
  reading_call_runtime(lua, "position", 2, 1);
  int found;
  *position = lua_tonumberx(lua, -1, &found);
  lua_pop(lua, 1);
  return found;
}

static bool read_stamp(const Selection *selection, const Line *line, double *position,
                       uint64_t *stream) {
  LineStamp stamp = {.number = -1};
  if (!selection->stamp(selection->stamp_context, line, &stamp) || stamp_is_bare(&stamp))
    return false;
  *position = (double)(stamp.time == NO_TIME ? stamp.number : stamp.time);
  *stream = stamp.stream;
  return true;
}

/* Counts the steps forward and back of the streams in a file's head. */
typedef struct Direction {
  uint64_t streams[STREAM_LIMIT];
  double positions[STREAM_LIMIT];
  size_t count;
  int forward;
  int back;
} Direction;

static void count_step(Direction *direction, uint64_t stream, double position) {
  size_t index = 0;
  while (index < direction->count && direction->streams[index] != stream)
    index++;
  if (index == STREAM_LIMIT)
    return;
  if (index < direction->count) {
    direction->forward += position > direction->positions[index];
    direction->back += position < direction->positions[index];
  } else {
    direction->streams[direction->count++] = stream;
  }
  direction->positions[index] = position;
}

/* One step back is a restart, and so are a few among as many steps forward. */
static bool is_newest_first(lua_State *lua, Reading *reading) {
  const Log *log = &reading->parsing.log;
  const Selection *selection = &log->sequence.selection;
  if (log_is_growing(log) || (!selection->stamp && !has_order(lua)))
    return false;
  Direction direction = {0};
  Line line;
  for (size_t index = 0; direction.forward + direction.back < DIRECTION_STEPS; index++) {
    /* Without any stamp in the usual head, the log probably has none. */
    if (!peek(lua, reading, index, direction.count ? DIRECTION_SIZE : SOURCE_HEAD_SIZE, &line))
      break;
    line = line_as_seen(line, selection->with_prefix);
    double position;
    uint64_t stream = 0;
    if (!log_file_is_aside(&log->file, &line) &&
        (selection->stamp ? read_stamp(selection, &line, &position, &stream)
                          : call_order(lua, &line, &position)))
      count_step(&direction, stream, position);
  }
  return direction.back >= 2 && direction.back > 2 * direction.forward;
}

bool reading_detect_file(lua_State *lua, Reading *reading, const RotatedFile *file) {
  Log *log = &reading->parsing.log;
  reading_ensure(lua, reading, log_open(log, reading->parsing.source, file));
  size_t index;
  if (!find_known_line(lua, reading, &index))
    return false;
  log_file_set_field(&log->file, find_field(lua, reading, index));
  choose_stamps(lua, reading);
  if (!is_newest_first(lua, reading))
    return true;
  reading_ensure(lua, reading, log_file_reverse(&log->file));
  bool is_known = find_known_line(lua, reading, &index);
  choose_stamps(lua, reading);
  return is_known;
}

bool reading_find_position(lua_State *lua, Reading *reading, double *position) {
  const Selection *selection = &reading->parsing.log.sequence.selection;
  bool by_order = has_order(lua);
  Line line;
  for (size_t index = 0;
       (by_order || selection->stamp) && peek(lua, reading, index, SOURCE_HEAD_SIZE, &line);
       index++) {
    line = line_as_seen(line, selection->with_prefix);
    uint64_t stream;
    if (by_order ? call_order(lua, &line, position)
                 : read_stamp(selection, &line, position, &stream))
      return true;
  }
  return false;
}
