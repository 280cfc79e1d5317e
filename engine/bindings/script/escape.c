/* Escape analysis of one register, on Lua 5.4's instructions: see lopcodes.h and ldump.c there. */
#include "bindings/script/escape.h"

#include <lauxlib.h>

#include "base/cursor.h"

/* The operands through which an instruction copies a register, writes into its table, or hands it
 * to a metamethod. Calls, loops and constructors take copies that a MOVE has made. */
enum { A = 1, B = 2, C = 4, ANY = 8 };
static const uint8_t ESCAPES[128] = {
    [0] = B,          /* MOVE */
    [10] = A,         /* SETUPVAL */
    [12] = C,         /* GETTABLE */
    [15] = C,         /* SETTABUP */
    [16] = A | B | C, /* SETTABLE */
    [17] = A | C,     /* SETI */
    [18] = A | C,     /* SETFIELD */
    [20] = B,         /* SELF */
    [46] = A | B,     /* MMBIN */
    [57] = A | B,     /* EQ */
    [58] = A | B,     /* LT */
    [59] = A | B,     /* LE */
    [67] = B,         /* TESTSET */
    [79] = ANY,       /* CLOSURE */
    [80] = ANY,       /* VARARG */
};

/* The first argument is in register 0. */
static bool lets_argument_escape(uint32_t instruction) {
  unsigned operands = ESCAPES[instruction & 0x7f];
  bool c_is_constant = instruction >> 15 & 1;
  return operands & ANY || (operands & A && (instruction >> 7 & 0xff) == 0) ||
         (operands & B && (instruction >> 16 & 0xff) == 0) ||
         (operands & C && instruction >> 24 == 0 && !c_is_constant);
}

/* Seven bits at a time, the highest first; the last byte has its top bit set. */
static size_t read_size(Cursor *dump) {
  size_t size = 0;
  for (uint8_t byte = 0; !(byte & 0x80) && !dump->failed;) {
    byte = cursor_u8(dump);
    size = size << 7 | (byte & 0x7f);
  }
  return size;
}

static bool only_reads(Cursor dump) {
  enum { HEADER_SIZE = 15 + sizeof(lua_Integer) + sizeof(lua_Number) };
  cursor_skip(&dump, HEADER_SIZE + 1); /* and the number of upvalues */
  read_size(&dump);                    /* of its source's name, which is stripped */
  read_size(&dump);                    /* its first line */
  read_size(&dump);                    /* its last line */
  bool has_parameters = cursor_u8(&dump) > 0;
  bool is_vararg = cursor_u8(&dump);
  cursor_skip(&dump, 1); /* the size of its frame */
  if (!has_parameters)
    return !is_vararg && !dump.failed;
  for (size_t count = read_size(&dump); count > 0 && !dump.failed; count--)
    if (lets_argument_escape(cursor_u32(&dump)))
      return false;
  return !dump.failed;
}

/* The buffer takes a slot on the stack, so it is begun only once lua_dump has seen the function. */
typedef struct Dump {
  luaL_Buffer buffer;
  bool begun;
} Dump;

static int append(lua_State *lua, const void *bytes, size_t size, void *context) {
  Dump *dump = context;
  if (!dump->begun)
    luaL_buffinit(lua, &dump->buffer);
  dump->begun = true;
  luaL_addlstring(&dump->buffer, bytes, size);
  return 0;
}

bool script_only_reads_argument(lua_State *lua) {
  int top = lua_gettop(lua);
  Dump dump = {.begun = false};
  bool reads = LUA_VERSION_NUM == 504 && lua_dump(lua, append, &dump, true) == 0 && dump.begun &&
               only_reads(cursor_over(luaL_buffaddr(&dump.buffer), luaL_bufflen(&dump.buffer),
                                      HOST_IS_BIG_ENDIAN));
  lua_settop(lua, top);
  return reads;
}
