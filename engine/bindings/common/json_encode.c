/* Writes JSON straight from Lua tables: a jansson tree of a large result would double its memory,
 * and jansson refuses the stray bytes that names in traces hold. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"
#include "bindings/common/items.h"
#include "bindings/common/json.h"

enum { DEPTH_LIMIT = 64, VALUE_INDEX = 1, RANKS_INDEX = 2, ENCODER_INDEX = 3 };

typedef struct Key {
  const char *text;
  size_t size;
  lua_Integer rank;
} Key;

typedef struct Encoder {
  lua_State *lua;
  Bytes text;
  ARRAY(Key) keys; /* of the objects that are open */
} Encoder;

static void put(Encoder *encoder, const char *text, size_t size) {
  if (!bytes_append(&encoder->text, text, size))
    luaL_error(encoder->lua, "%s", "not enough memory");
}

static void put_word(Encoder *encoder, const char *word) {
  put(encoder, word, strlen(word));
}

/* Controls are escaped, C1 and DEL too, so that the output is safe on a terminal. */
static void put_text(Encoder *encoder, const char *text, size_t size) {
  const uint8_t *bytes = (const uint8_t *)text;
  size_t plain = 0;
  put(encoder, "\"", 1);
  for (size_t at = 0; at < size;) {
    uint8_t byte = bytes[at];
    size_t length = byte < 0x80 ? 1 : utf8_valid_length(bytes + at, size - at);
    bool c1 = length == 2 && byte == 0xc2 && bytes[at + 1] < 0xa0;
    if (length && !c1 && byte >= 0x20 && byte != '"' && byte != '\\' && byte != 0x7f) {
      at += length;
      continue;
    }
    char escape[8] = {'\\', (char)(byte == '\n' ? 'n' : byte)};
    if (byte != '"' && byte != '\\' && byte != '\n')
      snprintf(escape, sizeof escape, "\\u%04x", !length ? 0xfffd : c1 ? bytes[at + 1] : byte);
    put(encoder, text + plain, at - plain);
    put_word(encoder, escape);
    plain = at += length ? length : 1;
  }
  put(encoder, text + plain, size - plain);
  put(encoder, "\"", 1);
}

/* The fewest digits that read back as the same number. */
static void put_real(Encoder *encoder, double real) {
  char text[40] = "null";
  for (int digits = 15; isfinite(real) && digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, real);
    if (strtod(text, NULL) == real)
      break;
  }
  char *comma = strchr(text, ','); /* the host's locale may have a decimal comma */
  if (comma)
    *comma = '.';
  put_word(encoder, text);
  if (!strpbrk(text, ".en"))
    put_word(encoder, ".0");
}

static int compare_keys(const void *left, const void *right) {
  const Key *a = left;
  const Key *b = right;
  return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : strcmp(a->text, b->text);
}

static void put_top(Encoder *encoder, int depth);

static void put_object(Encoder *encoder, int depth) {
  lua_State *lua = encoder->lua;
  size_t first = encoder->keys.count;
  for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 2)) {
    if (lua_type(lua, -2) != LUA_TSTRING)
      luaL_error(lua, "a table must be a list, or have only names as keys");
    Key key = {0};
    key.text = lua_tolstring(lua, -2, &key.size);
    lua_pushvalue(lua, -2);
    key.rank = lua_rawget(lua, RANKS_INDEX) == LUA_TNIL ? 0 : lua_tointeger(lua, -1);
    if (!array_push(&encoder->keys, key))
      luaL_error(lua, "%s", "not enough memory");
  }
  size_t end = encoder->keys.count;
  if (end > first)
    qsort(encoder->keys.items + first, end - first, sizeof(Key), compare_keys);
  put(encoder, "{", 1);
  for (size_t i = first; i < end; i++, lua_pop(lua, 1)) {
    Key key = encoder->keys.items[i];
    put(encoder, ",", i > first);
    put_text(encoder, key.text, key.size);
    put(encoder, ":", 1);
    lua_pushlstring(lua, key.text, key.size);
    lua_rawget(lua, -2);
    put_top(encoder, depth + 1);
  }
  put(encoder, "}", 1);
  encoder->keys.count = first;
}

static void put_table(Encoder *encoder, int depth) {
  lua_State *lua = encoder->lua;
  if (depth >= DEPTH_LIMIT)
    luaL_error(lua, "a value nests deeper than the limit of %d", (int)DEPTH_LIMIT);
  luaL_checkstack(lua, 5, NULL);
  bool marked = luaL_getmetafield(lua, -1, "__jsonobject") != LUA_TNIL;
  lua_pop(lua, marked);
  if (marked || (lua_istable(lua, -1) && !items_is_list(lua, -1))) {
    put_object(encoder, depth);
    return;
  }
  put(encoder, "[", 1);
  lua_Integer length = luaL_len(lua, -1);
  for (lua_Integer i = 1; i <= length; i++, lua_pop(lua, 1)) {
    put(encoder, ",", i > 1);
    lua_geti(lua, -1, i);
    put_top(encoder, depth + 1);
  }
  put(encoder, "]", 1);
}

static void put_top(Encoder *encoder, int depth) {
  lua_State *lua = encoder->lua;
  char digits[24];
  size_t size;
  if (lua_isinteger(lua, -1)) {
    snprintf(digits, sizeof digits, "%" PRId64, (int64_t)lua_tointeger(lua, -1));
    put_word(encoder, digits);
  } else if (lua_type(lua, -1) == LUA_TNUMBER) {
    put_real(encoder, lua_tonumber(lua, -1));
  } else if (lua_type(lua, -1) == LUA_TSTRING) {
    const char *text = lua_tolstring(lua, -1, &size);
    put_text(encoder, text, size);
  } else if (lua_istable(lua, -1) || items_is_packed_list(lua, -1)) {
    put_table(encoder, depth);
  } else {
    put_word(encoder, !lua_isboolean(lua, -1) ? "null" : lua_toboolean(lua, -1) ? "true" : "false");
  }
}

static int encode_protected(lua_State *lua) {
  Encoder *encoder = lua_touserdata(lua, ENCODER_INDEX);
  lua_pushvalue(lua, VALUE_INDEX);
  put_top(encoder, 0);
  lua_pushlstring(lua, (const char *)encoder->text.items, encoder->text.count);
  return 1;
}

int json_encode(lua_State *lua) {
  Encoder encoder = {.lua = lua};
  lua_settop(lua, RANKS_INDEX);
  if (!lua_istable(lua, RANKS_INDEX)) {
    lua_newtable(lua);
    lua_replace(lua, RANKS_INDEX);
  }
  lua_pushlightuserdata(lua, &encoder);
  lua_pushcfunction(lua, encode_protected);
  lua_insert(lua, 1);
  int status = lua_pcall(lua, 3, 1, 0);
  array_free(&encoder.text);
  array_free(&encoder.keys);
  return status == LUA_OK ? 1 : lua_error(lua);
}
