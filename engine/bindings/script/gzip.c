#include <limits.h>
#include <zlib.h>

#include "bindings/script/natives.h"
#include "bindings/script/script.h"

static int compress_text(lua_State *lua) {
  enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8, GZIP_FRAME_SIZE = 18 };
  size_t size;
  const char *text = luaL_checklstring(lua, 1, &size);
  luaL_argcheck(lua, size < INT_MAX, 1, "2 GiB or more");
  size_t room = compressBound(size) + GZIP_FRAME_SIZE;
  luaL_Buffer packed;
  z_stream stream = {.next_in = (Bytef *)text,
                     .avail_in = (uInt)size,
                     .next_out = (Bytef *)luaL_buffinitsize(lua, &packed, room),
                     .avail_out = (uInt)room};
  bool done = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                           Z_DEFAULT_STRATEGY) == Z_OK &&
              deflate(&stream, Z_FINISH) == Z_STREAM_END;
  deflateEnd(&stream);
  if (!done)
    return script_raise_no_memory(lua);
  luaL_pushresultsize(&packed, room - stream.avail_out);
  return 1;
}

int luaopen_gcm_native_gzip(lua_State *lua) {
  static const luaL_Reg functions[] = {{"compress", compress_text}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
