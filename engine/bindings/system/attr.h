/* From the Lua catalogue's description of an event to the kernel's. */
#pragma once

#include <linux/perf_event.h>
#include <lua.h>

/* Reads the gcm.KernelEvent at `index`: what to count and in which modes. The rest is zero. */
struct perf_event_attr attr_from_lua(lua_State *lua, int index);
