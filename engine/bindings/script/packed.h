/* Between Lua values and packed ones. These raise Lua errors. */
#pragma once

#include "bindings/script/script.h"
#include "instruments/packing.h"

/* Replaces `bytes` by the value at `index`, packed. */
void script_pack(lua_State *lua, int index, Packer *packer, Bytes *bytes);
/* Pushes the item that starts at `offset` of a packed list. */
void script_push_packed(lua_State *lua, const Packer *packer, const Bytes *list, size_t offset);
/* Pushes a read-only list that takes over the bytes of `list`, and unpacks an item each time that
 * it is asked for one. It keeps the value at `owner` alive, which must keep `packer` alive, and
 * hands each item to the function at `amend` before it returns it. */
void script_push_packed_list(lua_State *lua, Packer *packer, Bytes *list, int owner, int amend);
