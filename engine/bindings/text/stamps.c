/* The option `stamps` of a format in Lua: templates that find a line's stamp without entering Lua.
 */
#include <string.h>

#include "base/map.h"
#include "bindings/text/reading.h"
#include "bindings/text/template.h"

enum { SELF = 1, SHAPE_LIMIT = 4, ROLE_LIMIT = 8 };

/* Two pauses that are shorter than this can have the same stamp, and so the same line. */
enum { STAMP_RESOLUTION = 1000 * 1000 };

typedef enum Role { ROLE_START, ROLE_TIME, ROLE_NUMBER, ROLE_DURATION, ROLE_STREAM } Role;

typedef struct Shape {
  const Template *template;
  Role roles[ROLE_LIMIT];
  int count;
} Shape;

typedef struct Shapes {
  Shape list[SHAPE_LIMIT];
  size_t count;
} Shapes;

/* Sets *start to the offset at which the record begins. */
static bool match(const Shape *shape, const Line *line, size_t from, LineStamp *stamp,
                  size_t *start) {
  Capture results[ROLE_LIMIT];
  if (!template_match(shape->template, line->text, line->size, from, results))
    return false;
  for (int index = 0; index < shape->count; index++) {
    Capture result = results[index];
    if (shape->roles[index] == ROLE_START)
      *start = (size_t)result.value - 1;
    else if (shape->roles[index] == ROLE_TIME)
      stamp->time = result.value;
    else if (shape->roles[index] == ROLE_NUMBER)
      stamp->number = result.value;
    else if (shape->roles[index] == ROLE_DURATION)
      stamp->is_unique = result.value >= STAMP_RESOLUTION;
    else
      stamp->stream =
          hash_mix(stamp->stream ^ (result.size ? hash_bytes(line->text + result.value, result.size)
                                                : (uint64_t)result.value));
  }
  return true;
}

static bool find_stamp(void *context, const Line *line, LineStamp *stamp) {
  const Shapes *shapes = context;
  stamp->time = NO_TIME;
  stamp->is_unique = true;
  for (const Shape *shape = shapes->list; shape < shapes->list + shapes->count; shape++) {
    size_t start = SIZE_MAX, next = 0;
    if (!match(shape, line, 0, stamp, &start))
      continue;
    stamp->is_unique &= !stamp_is_bare(stamp);
    LineStamp other = {0};
    if (start < line->size && match(shape, line, start + 1, &other, &next) && next > start &&
        next < line->size)
      stamp->next = next;
    return true;
  }
  return false;
}

/* From {template, role ...} on top of the stack, which text_source.lua has checked. The template
 * takes its place there. */
static void compile_shape(lua_State *lua, Shape *shape) {
  static const char *const roles[] = {"start", "time", "number", "duration", "stream", NULL};
  int list = lua_gettop(lua);
  shape->count = (int)lua_rawlen(lua, list) - 1;
  lua_rawgeti(lua, list, 1);
  shape->template = template_push(lua, -1);
  if (shape->count > ROLE_LIMIT || shape->count != template_result_count(shape->template))
    script_error(lua, "in `stamps`, each of a template's values needs a role, and it may have %d",
                 ROLE_LIMIT);
  for (int index = 0; index < shape->count; index++) {
    lua_rawgeti(lua, list, index + 2);
    shape->roles[index] = (Role)luaL_checkoption(lua, -1, NULL, roles);
    lua_pop(lua, 1);
  }
  lua_replace(lua, list);
  lua_settop(lua, list);
}

void reading_compile_stamps(lua_State *lua, Selection *selection) {
  int list = lua_gettop(lua);
  size_t count = lua_rawlen(lua, list);
  if (count > SHAPE_LIMIT)
    script_error(lua, "`stamps` has more than the limit of %d templates", SHAPE_LIMIT);
  Shapes *shapes = lua_newuserdatauv(lua, sizeof *shapes, SHAPE_LIMIT);
  shapes->count = count;
  for (size_t index = 0; index < count; index++) {
    lua_rawgeti(lua, list, (lua_Integer)index + 1);
    compile_shape(lua, &shapes->list[index]);
    lua_setiuservalue(lua, -2, (int)index + 1);
  }
  lua_setiuservalue(lua, SELF, READING_STAMPS);
  selection->stamp = find_stamp;
  selection->stamp_context = shapes;
}
