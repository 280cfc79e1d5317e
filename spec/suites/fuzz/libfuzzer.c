/* The harness under libFuzzer, with the lines that Lua runs as further coverage. */
#include <ctype.h>
#include <lua.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/array.h"
#include "harness.h"

enum { LINE_PAIRS = 1 << 16 };

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
void hook_lines(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__wrap_lua_sethook");
void set_hook(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__real_lua_sethook");

__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t steps[LINE_PAIRS];
static const char *findings;
static long cpu_seconds;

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
  const char *seconds = getenv("GCM_FUZZ_SECONDS");
  cpu_seconds = seconds ? strtol(seconds, NULL, 10) : 0;
  harness_open();
  return atexit(harness_close);
}

/* A whole evaluation takes as long as dozens of the others. */
static unsigned way_for(const uint8_t *data, size_t size) {
  enum { DECODED_PER_WHOLE = 24 };
  unsigned hash = (unsigned)crc32_z(0, data, size), choice = hash / DECODED_PER_WHOLE;
  return hash % DECODED_PER_WHOLE
             ? HARNESS_WHOLE_WAYS + choice % (HARNESS_WAYS - HARNESS_WHOLE_WAYS)
             : choice % HARNESS_WHOLE_WAYS;
}

/* Changing bytes seldom makes a decimal number extreme, or a JSON value another kind. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  static const char *const AWKWARD[] = {"0",
                                        "-1",
                                        "0.5",
                                        "2147483648",
                                        "4294967296",
                                        "9223372036",
                                        "9223372036854775807",
                                        "-9223372036854775808",
                                        "99999999999999999999",
                                        "1e308",
                                        ".",
                                        "",
                                        "null",
                                        "true",
                                        "[]",
                                        "{}",
                                        "\"\""};
  bool is_text = size && !memchr(data, '\0', size);
  if (!is_text || rand_r(&seed) % 4)
    return LLVMFuzzerMutate(data, size, room);
  size_t start = (size_t)rand_r(&seed) % size;
  while (start < size && !isdigit(data[start]))
    start++;
  size_t end = start;
  while (start && isdigit(data[start - 1]))
    start--;
  while (end < size && isdigit(data[end]))
    end++;
  const char *word = AWKWARD[(size_t)rand_r(&seed) % COUNT_OF(AWKWARD)];
  size_t length = strlen(word);
  if (start + length + size - end > room)
    return LLVMFuzzerMutate(data, size, room);
  memmove(data + start + length, data + end, size - end);
  for (size_t i = 0; i < length; i++)
    data[start + i] = (uint8_t)word[i];
  return start + length + size - end;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *fault = harness_run(data, size, way_for(data, size));
  if (fault && !findings)
    abort();
  if (fault)
    keep(fault, data, size);
  /* libFuzzer's own limit is on the clock, which a busy machine runs down for nothing. */
  if (cpu_seconds && clock() / CLOCKS_PER_SEC >= cpu_seconds)
    raise(SIGUSR1);
  return 0;
}
