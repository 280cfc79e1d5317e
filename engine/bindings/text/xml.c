/* s:xml: the elements of a log in XML, through expat. A log is seldom one whole document: it is cut
 * by rotation and mixed with other output. So its lines are parsed inside a root of our own, and
 * after an error the parser starts afresh. It never sees a DTD, so no entity can be defined. */
#include <expat.h>
#include <string.h>

#include "base/library.h"
#include "bindings/text/reading.h"

/* clang-format off */
#define FUNCTIONS(F) \
  F(XML_ParserCreate) F(XML_ParserFree) F(XML_ParserReset) F(XML_SetUserData) \
  F(XML_SetElementHandler) F(XML_Parse)
/* clang-format on */

static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
static const Library EXPAT = {"libexpat.so.1", "libexpat1", NAMES};

/* Since 2.6, and in patched older releases, expat puts off a tag that came in pieces until much
 * more has come. The last one would be lost, so that is turned off wherever it exists. */
static const char *const DEFERRAL_NAMES[] = {"XML_SetReparseDeferralEnabled", NULL};
static const Library EXPAT_DEFERRAL = {"libexpat.so.1", "libexpat1", DEFERRAL_NAMES};

/* Every byte is valid in this, and threads have names in any encoding. */
static const char ENCODING[] = "ISO-8859-1";

/* An unfinished tag is parsed again with each line, so even an empty line counts as some bytes. */
enum { DEPTH_LIMIT = 64, PENDING_LIMIT = 64 * 1024, LINE_WEIGHT = 16 };

typedef struct Xml {
  struct {
    FUNCTIONS(LIBRARY_POINTER)
  } call;
  XML_Bool (*set_deferral)(XML_Parser parser, XML_Bool enabled); /* or NULL */
  XML_Parser parser;
  bool is_fresh;
  int depth;
  size_t pending; /* bytes since the last tag */
  /* The line's tags, since Lua's errors must not pass through expat. Each is its name, the names
   * and values of its attributes, and an empty name. An end tag's name begins with a slash. */
  Bytes tags;
  bool lacks_memory;
} Xml;

static void add_text(Xml *xml, const char *text, size_t size) {
  xml->lacks_memory |= !bytes_append(&xml->tags, text, size);
}

static void on_start(void *context, const char *name, const char **attributes) {
  Xml *xml = context;
  xml->depth++;
  add_text(xml, name, strlen(name) + 1);
  for (; *attributes; attributes++)
    add_text(xml, *attributes, strlen(*attributes) + 1);
  add_text(xml, "", 1);
}

static void on_end(void *context, const char *name) {
  Xml *xml = context;
  xml->depth--;
  add_text(xml, "/", 1);
  add_text(xml, name, strlen(name) + 1);
  add_text(xml, "", 1);
}

static void start_afresh(Xml *xml) {
  static const char root[] = "<gcm-log>";
  xml->call.XML_ParserReset(xml->parser, ENCODING);
  if (xml->set_deferral)
    xml->set_deferral(xml->parser, XML_FALSE);
  xml->call.XML_Parse(xml->parser, root, sizeof root - 1, false);
  xml->call.XML_SetUserData(xml->parser, xml);
  xml->call.XML_SetElementHandler(xml->parser, on_start, on_end);
  xml->is_fresh = true;
  xml->depth = 0;
  xml->pending = 0;
}

static bool parse(Xml *xml, const char *line, size_t size) {
  xml->tags.count = 0;
  bool is_sound = xml->call.XML_Parse(xml->parser, line, (int)size, false) == XML_STATUS_OK &&
                  xml->call.XML_Parse(xml->parser, "\n", 1, false) == XML_STATUS_OK;
  xml->is_fresh = false;
  xml->pending = xml->tags.count ? 0 : xml->pending + size + LINE_WEIGHT;
  if (!is_sound || xml->depth > DEPTH_LIMIT || xml->pending > PENDING_LIMIT)
    start_afresh(xml);
  return is_sound;
}

static const char *after(const char *text) {
  return text + strlen(text) + 1;
}

/* Returns where the next tag is. */
static const char *call_handler(lua_State *lua, const char *tag) {
  bool is_wanted = lua_getfield(lua, lua_upvalueindex(2), tag) == LUA_TFUNCTION;
  const char *key = after(tag);
  if (is_wanted)
    lua_createtable(lua, 0, *key ? 8 : 0);
  for (; *key; key = after(after(key)))
    if (is_wanted) {
      lua_pushstring(lua, after(key));
      lua_setfield(lua, -2, key);
    }
  if (is_wanted)
    lua_call(lua, 1, 0);
  else
    lua_pop(lua, 1);
  return key + 1;
}

/* (line) -> whether it was well-formed. The upvalues are the parser and the handlers. */
static int add_line(lua_State *lua) {
  Xml *xml = lua_touserdata(lua, lua_upvalueindex(1));
  size_t size;
  const char *line = luaL_checklstring(lua, 1, &size);
  luaL_argcheck(lua, xml->parser && size <= LINE_LIMIT, 1, "it must be a line of the log");
  bool was_fresh = xml->is_fresh;
  bool is_sound = parse(xml, line, size);
  /* The fault may lie in what came before. */
  if (!is_sound && !was_fresh && xml->tags.count == 0)
    is_sound = parse(xml, line, size);
  if (xml->lacks_memory)
    return script_raise_no_memory(lua);
  /* A copy, since a handler may call this function again. */
  size = xml->tags.count;
  const char *tag = lua_pushlstring(lua, size ? (const char *)xml->tags.items : "", size);
  for (const char *end = tag + size; tag < end;)
    tag = call_handler(lua, tag);
  lua_pushboolean(lua, is_sound);
  return 1;
}

static int free_xml(lua_State *lua) {
  Xml *xml = lua_touserdata(lua, 1);
  if (xml->parser)
    xml->call.XML_ParserFree(xml->parser);
  xml->parser = NULL;
  array_free(&xml->tags);
  return 0;
}

int reading_open_xml(lua_State *lua) {
  Reading *reading = reading_check(lua);
  Source *source = reading->parsing.source;
  luaL_checktype(lua, 2, LUA_TTABLE);
  Xml *xml = lua_newuserdatauv(lua, sizeof *xml, 0);
  *xml = (Xml){0};
  lua_createtable(lua, 0, 1);
  lua_pushcfunction(lua, free_xml);
  lua_setfield(lua, -2, "__gc");
  lua_setmetatable(lua, -2);
  reading_ensure(lua, reading,
                 library_load(&EXPAT, &xml->call, source->path, &source->recording->error) &&
                     (xml->parser = xml->call.XML_ParserCreate(ENCODING)));
  library_try_load(&EXPAT_DEFERRAL, (void *)&xml->set_deferral);
  start_afresh(xml);
  lua_pushvalue(lua, 2);
  lua_pushcclosure(lua, add_line, 2);
  return 1;
}
