/* gcm.native.packed: lists that hold their items as bytes, at about a tenth of the memory of Lua's
 * tables. They can be read with [], # and ipairs. */
#include "bindings/script/packed.h"

#include "bindings/script/fields.h"
#include "bindings/script/natives.h"

static const char NAME[] = "packed list";
enum { OWNER_SLOT = 1, AMEND_SLOT = 2 };

typedef struct PackedList {
  const struct PackedList *source; /* which has the items: itself, unless it is a view */
  Packer *packer;
  Packer own_packer;
  Bytes bytes;
  ARRAY(uint32_t) offsets;
  Bytes item;     /* the one that is being appended */
  size_t charged; /* to the scripts' memory */
} PackedList;

static void ensure(lua_State *lua, bool had_memory) {
  if (!had_memory)
    script_raise_no_memory(lua);
}

static void pack_top(lua_State *lua, Packer *packer, Bytes *bytes, int depth);

static bool is_among_items(lua_State *lua, int key, lua_Unsigned items) {
  return lua_isinteger(lua, key) && (lua_Unsigned)lua_tointeger(lua, key) - 1 < items;
}

static void pack_top_table(lua_State *lua, Packer *packer, Bytes *bytes, int depth) {
  if (depth > VALUE_DEPTH_LIMIT + 4)
    script_error(lua, "a value in a table nests deeper than the limit of %d", VALUE_DEPTH_LIMIT);
  luaL_checkstack(lua, 4, NULL);
  lua_Unsigned items = lua_rawlen(lua, -1);
  size_t pairs = 0;
  for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
    pairs += !is_among_items(lua, -2, items);
  ensure(lua, pack_table(bytes, items, pairs));
  for (lua_Unsigned i = 1; i <= items; i++, lua_pop(lua, 1)) {
    lua_rawgeti(lua, -1, (lua_Integer)i);
    pack_top(lua, packer, bytes, depth + 1);
  }
  if (!pairs)
    return;
  for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
    if (!is_among_items(lua, -2, items)) {
      lua_pushvalue(lua, -2);
      pack_top(lua, packer, bytes, depth + 1);
      lua_pop(lua, 1);
      pack_top(lua, packer, bytes, depth + 1);
    }
}

static void pack_top_list(lua_State *lua, Packer *packer, Bytes *bytes, int depth) {
  lua_Integer items = luaL_len(lua, -1);
  luaL_checkstack(lua, 2, NULL);
  ensure(lua, pack_table(bytes, (size_t)items, 0));
  for (lua_Integer i = 1; i <= items; i++, lua_pop(lua, 1)) {
    lua_geti(lua, -1, i);
    pack_top(lua, packer, bytes, depth + 1);
  }
}

static void pack_top(lua_State *lua, Packer *packer, Bytes *bytes, int depth) {
  int type = lua_type(lua, -1);
  if (type == LUA_TTABLE)
    pack_top_table(lua, packer, bytes, depth);
  else if (type == LUA_TUSERDATA && luaL_testudata(lua, -1, NAME))
    pack_top_list(lua, packer, bytes, depth);
  else if (type == LUA_TFUNCTION || type == LUA_TUSERDATA || type == LUA_TTHREAD)
    script_error(lua,
                 "a table's row holds a %s; only numbers, texts, stacks and tables can be shown",
                 lua_typename(lua, type));
  else
    ensure(lua, pack_value(packer, bytes, script_to_scalar(lua, -1)));
}

void script_pack(lua_State *lua, int index, Packer *packer, Bytes *bytes) {
  bytes->count = 0;
  lua_pushvalue(lua, index);
  pack_top(lua, packer, bytes, 0);
  lua_pop(lua, 1);
}

static void push_next(lua_State *lua, const Packer *packer, Cursor *cursor);

static void push_next_table(lua_State *lua, const Packer *packer, Cursor *cursor) {
  int items = (int)cursor_varint(cursor);
  int pairs = (int)cursor_varint(cursor);
  luaL_checkstack(lua, 3, NULL);
  lua_createtable(lua, items, pairs);
  for (int i = 1; i <= items; i++) {
    push_next(lua, packer, cursor);
    lua_rawseti(lua, -2, i);
  }
  for (int i = 0; i < pairs; i++) {
    push_next(lua, packer, cursor);
    push_next(lua, packer, cursor);
    lua_rawset(lua, -3);
  }
}

static void push_next(lua_State *lua, const Packer *packer, Cursor *cursor) {
  PackedTag tag = cursor_u8(cursor);
  uint64_t number;
  switch (tag) {
  case PACKED_FALSE:
  case PACKED_TRUE:
    lua_pushboolean(lua, tag == PACKED_TRUE);
    break;
  case PACKED_INTEGER:
    number = cursor_varint(cursor);
    lua_pushinteger(lua, (lua_Integer)(number & 1 ? ~(number >> 1) : number >> 1));
    break;
  case PACKED_REAL:
    lua_pushnumber(lua, cursor_f64(cursor));
    break;
  case PACKED_KNOWN_TEXT:
    number = cursor_varint(cursor);
    lua_pushlstring(lua, packer->texts.items[number], interned_size(packer->texts.items[number]));
    break;
  case PACKED_TEXT:
    number = cursor_varint(cursor);
    lua_pushlstring(lua, (const char *)cursor_take(cursor, number), number);
    break;
  case PACKED_STACK:
    lua_pushlightuserdata(lua, (void *)(uintptr_t)cursor_u64(cursor));
    break;
  case PACKED_TABLE:
    push_next_table(lua, packer, cursor);
    break;
  default:
    lua_pushnil(lua);
  }
}

void script_push_packed(lua_State *lua, const Packer *packer, const Bytes *list, size_t offset) {
  Cursor cursor = cursor_over(list->items + offset, list->count - offset, HOST_IS_BIG_ENDIAN);
  cursor_varint(&cursor);
  push_next(lua, packer, &cursor);
}

static int get_item(lua_State *lua) {
  const PackedList *list = ((const PackedList *)lua_touserdata(lua, 1))->source;
  lua_Unsigned index = (lua_Unsigned)lua_tointeger(lua, 2) - 1;
  if (index >= list->offsets.count)
    return 0;
  bool is_amended = lua_getiuservalue(lua, 1, AMEND_SLOT) == LUA_TFUNCTION;
  script_push_packed(lua, list->packer, &list->bytes, list->offsets.items[index]);
  if (is_amended) {
    lua_pushvalue(lua, 2);
    lua_call(lua, 2, 1);
  }
  return 1;
}

static int length(lua_State *lua) {
  const PackedList *list = lua_touserdata(lua, 1);
  lua_pushinteger(lua, (lua_Integer)list->source->offsets.count);
  return 1;
}

static int free_list(lua_State *lua) {
  PackedList *list = lua_touserdata(lua, 1);
  packer_free(&list->own_packer);
  array_free(&list->bytes);
  array_free(&list->offsets);
  array_free(&list->item);
  script_recharge(lua, &list->charged, 0);
  return 0;
}

static PackedList *push_empty_list(lua_State *lua) {
  static const luaL_Reg methods[] = {
      {"__index", get_item}, {"__len", length}, {"__gc", free_list}, {NULL, NULL}};
  PackedList *list = lua_newuserdatauv(lua, sizeof *list, AMEND_SLOT);
  *list = (PackedList){.source = list, .packer = &list->own_packer};
  if (luaL_newmetatable(lua, NAME))
    luaL_setfuncs(lua, methods, 0);
  lua_setmetatable(lua, -2);
  return list;
}

static void charge(lua_State *lua, PackedList *list) {
  size_t offsets_size = list->offsets.capacity * sizeof *list->offsets.items;
  script_recharge(lua, &list->charged,
                  list->bytes.capacity + offsets_size + packer_size(&list->own_packer));
}

static void add_offset(lua_State *lua, PackedList *list, size_t offset) {
  if (offset > UINT32_MAX)
    script_error(lua, "a table's rows take more than the limit of 4 GiB; give it a `top`");
  ensure(lua, array_push(&list->offsets, (uint32_t)offset));
}

void script_push_packed_list(lua_State *lua, Packer *packer, Bytes *bytes, int owner, int amend) {
  PackedList *list = push_empty_list(lua);
  lua_pushvalue(lua, owner);
  lua_setiuservalue(lua, -2, OWNER_SLOT);
  lua_pushvalue(lua, amend);
  lua_setiuservalue(lua, -2, AMEND_SLOT);
  list->packer = packer;
  list->bytes = *bytes;
  *bytes = (Bytes){0};
  for (size_t at = 0; at < list->bytes.count; at = packed_item_end(&list->bytes, at))
    add_offset(lua, list, at);
  charge(lua, list);
  /* The collector cannot see these bytes, and would leave the lists of earlier recordings alone. */
  lua_gc(lua, LUA_GCSTEP, (int)(list->bytes.count >> 10));
}

/* () -> list */
static int new_list(lua_State *lua) {
  push_empty_list(lua);
  return 1;
}

/* (list, amend) -> a list whose items are amend(item, index) */
static int new_view(lua_State *lua) {
  const PackedList *source = luaL_checkudata(lua, 1, NAME);
  push_empty_list(lua)->source = source;
  lua_pushvalue(lua, 1);
  lua_setiuservalue(lua, -2, OWNER_SLOT);
  lua_pushvalue(lua, 2);
  lua_setiuservalue(lua, -2, AMEND_SLOT);
  return 1;
}

static void append_top(lua_State *lua, PackedList *list) {
  size_t offset = list->bytes.count;
  list->item.count = 0;
  pack_top(lua, list->packer, &list->item, 0);
  ensure(lua, pack_list_item(&list->bytes, &list->item));
  add_offset(lua, list, offset);
  charge(lua, list);
}

/* (list, value) */
static int append(lua_State *lua) {
  lua_settop(lua, 2);
  append_top(lua, luaL_checkudata(lua, 1, NAME));
  return 0;
}

/* (lists, values): appends to each list the value that has its key, or nil. */
static int append_each(lua_State *lua) {
  for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 2)) {
    lua_pushvalue(lua, -2);
    lua_rawget(lua, 2);
    append_top(lua, lua_touserdata(lua, -2));
  }
  return 0;
}

int luaopen_gcm_native_packed(lua_State *lua) {
  static const luaL_Reg functions[] = {{"new", new_list},
                                       {"append", append},
                                       {"append_each", append_each},
                                       {"view", new_view},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
