/* The harness under libFuzzer, with the lines that Lua runs as further coverage. */
#include <lua.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

enum { LINE_PAIRS = 1 << 16 };

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void hook_lines(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__wrap_lua_sethook");
void set_hook(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__real_lua_sethook");

__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t steps[LINE_PAIRS];
static const char *findings;

/* Asking for the file would take most of the time; three lines in a row tell files apart. */
static void count_line(lua_State *lua, lua_Debug *frame) {
  static uint32_t trail;
  (void)lua;
  trail = (trail << 9 | ((uint32_t)frame->currentline & 511)) & ((1 << 27) - 1);
  steps[(trail * UINT64_C(2654435761) >> 11) % LINE_PAIRS] = 1;
}

void hook_lines(lua_State *lua, lua_Hook hook, int mask, int count) {
  (void)hook, (void)mask, (void)count;
  set_hook(lua, count_line, LUA_MASKLINE, 0);
}

/* Unlike a crash, a wrong ending need not stop the search: keep the first input for each line. */
static void keep(const char *fault, const uint8_t *data, size_t size) {
  const char *place = strstr(fault, ".lua:");
  const char *end = place ? place + 5 + strspn(place + 5, "0123456789") : NULL;
  uint64_t name = 0;
  for (const char *at = fault; *at && at != end; at++)
    name = (name * 31 + (uint8_t)*at) % UINT32_MAX;
  char path[4096];
  snprintf(path, sizeof path, "%s/fault-%08x", findings, (unsigned)name);
  FILE *file = fopen(path, "wbx");
  if (!file)
    return;
  fwrite(data, 1, size, file);
  fclose(file);
  fprintf(stderr, "%s: %s\n", path, fault);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
  (void)count, (void)arguments;
  findings = getenv("GCM_FINDINGS");
  harness_open();
  return atexit(harness_close);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsigned sum = 0;
  for (size_t i = 0; i < size; i++)
    sum += data[i];
  const char *fault = harness_run(data, size, sum % HARNESS_WAYS);
  if (fault && !findings)
    abort();
  if (fault)
    keep(fault, data, size);
  return 0;
}
