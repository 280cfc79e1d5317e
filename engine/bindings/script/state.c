#include <lualib.h>
#include <string.h>

#include "bindings/common/modules.h"
#include "bindings/script/embedded.h"
#include "bindings/script/script.h"

static int compare_to_module(const void *name, const void *module) {
  return strcmp(name, ((const EmbeddedModule *)module)->name);
}

const char *gcm_lua_module(const char *name, size_t *size) {
  const EmbeddedModule *module =
      bsearch(name, embedded_modules, embedded_module_count, sizeof *module, compare_to_module);
  if (!module)
    return NULL;
  *size = module->size;
  return module->code;
}

/* Every call of a handler looks references up. Left to come one by one, many would land in the
 * registry's hash part, where each lookup costs a division. */
static void reserve_references(lua_State *lua) {
  enum { RESERVED = 250 };
  int references[RESERVED];
  for (int i = 0; i < RESERVED; i++) {
    lua_pushboolean(lua, true);
    references[i] = luaL_ref(lua, LUA_REGISTRYINDEX);
  }
  for (int i = RESERVED; i-- > 0;)
    luaL_unref(lua, LUA_REGISTRYINDEX, references[i]);
}

static int set_up(lua_State *lua) {
  /* Lua's own setting lets a heap double between collections. */
  enum { GROWTH_PERCENT = 150 };
  lua_gc(lua, LUA_GCINC, GROWTH_PERCENT, 0, 0);
  script_heap_watch(&script_of(lua)->heap, lua);
  reserve_references(lua);
  luaL_openlibs(lua);
  modules_install(lua, script_of(lua)->modules);
  script_install_stacks(lua);
  return 0;
}

bool script_open(Script *script) {
  lua_State *lua = script->lua = lua_newstate(script_allocate, script);
  if (!lua)
    return false;
  *(Script **)lua_getextraspace(lua) = script;
  lua_pushcfunction(lua, set_up);
  return lua_pcall(lua, 0, 0, 0) == LUA_OK;
}

void script_close_recording(Script *script) {
  if (script->recording)
    script->recording->interpreter = script->lua;
  recording_free(script->recording);
  script->recording = NULL;
  script->generation++;
  script->handler = NULL;
  script->event = NULL;
  script->finishing = script->at_given = false;
  while (script->references.count)
    luaL_unref(script->lua, LUA_REGISTRYINDEX,
               script->references.items[--script->references.count]);
}

void script_close(Script *script) {
  if (script->lua)
    script_close_recording(script);
  script_heap_close(&script->heap, script->lua);
  array_free(&script->references);
}

void script_require(lua_State *lua, const char *name) {
  lua_getglobal(lua, "require");
  lua_pushstring(lua, name);
  lua_call(lua, 1, 1);
}

Recording *script_recording(lua_State *lua) {
  Script *script = script_of(lua);
  if (!script->recording) {
    script_error(lua, "no recording is being read; keep state inside the metric's function");
    __builtin_unreachable();
  }
  return script->recording;
}

int script_keep(lua_State *lua) {
  Script *script = script_of(lua);
  if (!array_reserve(&script->references, 1))
    script_raise_no_memory(lua);
  int reference = luaL_ref(lua, LUA_REGISTRYINDEX);
  script->references.items[script->references.count++] = reference;
  return reference;
}
