#include "bindings/system/attr.h"
#include "bindings/common/record.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdint.h>

static uint64_t integer_field(lua_State *lua, int index, const char *name) {
  lua_getfield(lua, index, name);
  uint64_t value = (uint64_t)lua_tointeger(lua, -1);
  lua_pop(lua, 1);
  return value;
}

struct perf_event_attr attr_from_lua(lua_State *lua, int index) {
  luaL_checktype(lua, index, LUA_TTABLE);
  return (struct perf_event_attr){
      .size = sizeof(struct perf_event_attr),
      .type = (uint32_t)integer_field(lua, index, "type"),
      .config = integer_field(lua, index, "config"),
      .config1 = integer_field(lua, index, "config1"),
      .config2 = integer_field(lua, index, "config2"),
      .precise_ip = integer_field(lua, index, "precise_ip") & 3,
      .exclude_user = record_flag(lua, index, "exclude_user"),
      .exclude_kernel = record_flag(lua, index, "exclude_kernel"),
      .exclude_hv = record_flag(lua, index, "exclude_hv"),
  };
}
