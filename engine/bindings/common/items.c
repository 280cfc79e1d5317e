#include "bindings/common/items.h"

#include <string.h>

enum { DEPTH_LIMIT = 64 };

bool items_is_list(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  lua_Unsigned length = lua_rawlen(lua, index);
  for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
    if (!lua_isinteger(lua, -2) || (lua_Unsigned)lua_tointeger(lua, -2) - 1 >= length) {
      lua_pop(lua, 2);
      return false;
    }
  return true;
}

bool items_is_packed_list(lua_State *lua, int index) {
  if (lua_type(lua, index) != LUA_TUSERDATA || luaL_getmetafield(lua, index, "__len") == LUA_TNIL)
    return false;
  lua_pop(lua, 1);
  return true;
}

typedef struct Walk {
  lua_State *lua;
  gcm_item_fn visit;
  void *context;
  int depth;
} Walk;

static bool walk_top(Walk *walk, const char *name);

static bool walk_table(Walk *walk, const char *name) {
  lua_State *lua = walk->lua;
  int table = lua_gettop(lua);
  if (++walk->depth > DEPTH_LIMIT)
    luaL_error(lua, "a value nests deeper than the limit of %d", (int)DEPTH_LIMIT);
  luaL_checkstack(lua, 6, NULL);
  bool list = !lua_istable(lua, table) || items_is_list(lua, table);
  gcm_item start = {.name = name, .kind = list ? GCM_KIND_LIST : GCM_KIND_RECORD};
  bool go_on = !walk->visit(walk->context, &start);
  lua_Integer length = list ? luaL_len(lua, table) : 0;
  for (lua_Integer i = 1; go_on && i <= length; i++, lua_pop(lua, 1)) {
    lua_geti(lua, table, i);
    go_on = walk_top(walk, NULL);
  }
  for (lua_pushnil(lua); go_on && !list && lua_next(lua, table); lua_pop(lua, 1)) {
    if (lua_type(lua, -2) != LUA_TSTRING)
      luaL_error(lua, "a table must be a list, or have only names as keys");
    go_on = walk_top(walk, lua_tostring(lua, -2));
  }
  lua_settop(lua, table);
  walk->depth--;
  return go_on && !walk->visit(walk->context, &(gcm_item){.kind = GCM_KIND_END});
}

static bool walk_top(Walk *walk, const char *name) {
  lua_State *lua = walk->lua;
  gcm_item item = {.name = name};
  int type = lua_type(lua, -1);
  if (type == LUA_TTABLE || items_is_packed_list(lua, -1))
    return walk_table(walk, name);
  if (type == LUA_TNUMBER) {
    item.kind = lua_isinteger(lua, -1) ? GCM_KIND_INTEGER : GCM_KIND_REAL;
    item.integer = lua_tointeger(lua, -1);
    item.real = lua_tonumber(lua, -1);
  } else if (type == LUA_TSTRING) {
    item.kind = GCM_KIND_TEXT;
    item.text = lua_tolstring(lua, -1, &item.size);
  } else if (type == LUA_TBOOLEAN) {
    item.kind = GCM_KIND_BOOLEAN;
    item.integer = lua_toboolean(lua, -1);
  } else if (type != LUA_TNIL) {
    luaL_error(lua, "a %s is not data", lua_typename(lua, type));
  }
  return !walk->visit(walk->context, &item);
}

bool items_walk(lua_State *lua, int index, const char *name, gcm_item_fn visit, void *context) {
  lua_pushvalue(lua, index);
  bool finished = walk_top(&(Walk){lua, visit, context, 0}, name);
  lua_pop(lua, 1);
  return finished;
}

static void push_item(lua_State *lua, const gcm_item *item) {
  if (item->kind == GCM_KIND_INTEGER)
    lua_pushinteger(lua, item->integer);
  else if (item->kind == GCM_KIND_REAL)
    lua_pushnumber(lua, item->real);
  else if (item->kind == GCM_KIND_BOOLEAN)
    lua_pushboolean(lua, item->integer != 0);
  else if (item->kind == GCM_KIND_TEXT && item->text)
    lua_pushlstring(lua, item->text, item->size ? item->size : strlen(item->text));
  else if (item->kind == GCM_KIND_LIST || item->kind == GCM_KIND_RECORD)
    lua_newtable(lua);
  else
    lua_pushnil(lua);
}

void items_add(lua_State *lua, int open_index, const gcm_item *item) {
  open_index = lua_absindex(lua, open_index);
  lua_Integer depth = (lua_Integer)lua_rawlen(lua, open_index);
  if (item->kind == GCM_KIND_END) {
    if (depth < 2)
      luaL_error(lua, "GCM_KIND_END without a list or record to end");
    lua_pushnil(lua);
    lua_rawseti(lua, open_index, depth);
    return;
  }
  lua_rawgeti(lua, open_index, depth);
  push_item(lua, item);
  if (lua_istable(lua, -1)) {
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, open_index, depth + 1);
  }
  if (item->name)
    lua_setfield(lua, -2, item->name);
  else
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
  lua_pop(lua, 1);
}
