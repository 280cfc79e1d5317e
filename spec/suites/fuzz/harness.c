#include "harness.h"

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/engine.h"
#include "walk.h"

enum { PADDED_SIZE = 4096, LONGEST_MARK = 64 };

static const char *const DIRECTORIES[] = {"input",    "root",     "root/proc",      "root/bin",
                                          "root/tmp", "root/sys", "root/sys/kernel"};
static const char *const FILES[] = {
    "input/trace",          "input/data",     "input/data.0",       "input/links",
    "input/gc.log",         "input/gc.log.0", "root/proc/kallsyms", "root/sys/kernel/notes",
    "root/tmp/perf-10.map", "root/bin/app",   "root/bin/app.debug", "input.state",
    "input.json",           "input.settings", "input.counters",     "input.recorder",
    "input/gc.log.1.zip"};
static const char *const FORMATS[HARNESS_WHOLE_WAYS][5] = {
    {"json", "folded", "pprof", "jsonl"},
    {"text", "html", "state", "tap"},
    {"csv", "markdown", "junit", "openmetrics"},
    {"text", "json", "go-benchmark", "github-benchmark"}};

/* The functions of direct.lua: one for each way that is not whole, and those for other files. */
static const char *const DECODERS[HARNESS_WAYS - HARNESS_WHOLE_WAYS] = {"every_event",
                                                                        "some_events", "growing"};
static const struct {
  const char *file;
  const char *function;
} OTHER_PARSERS[] = {{"input.json", "compare"},
                     {"input.settings", "settings"},
                     {"input.counters", "counters"},
                     {"input.recorder", "recorder"}};

static const char EVERYTHING[] =
    "local gcm = require 'gcm'\n"
    "return gcm.metric('everything', 'Reads every field and stack', function(m)\n"
    "  local stacks = m:stacks('stacks', 'count')\n"
    "  m:on('*', function(e)\n"
    "    for name in next, gcm.copy(e) do pcall(gcm.symbol, e, name) end\n"
    "    if e.stack then stacks:add(#e.stack:frames(), e.stack) end\n"
    "  end)\n"
    "end)";

static char scratch[4096];
static gcm *readers[HARNESS_WHOLE_WAYS];
static gcm *direct;
static struct {
  const uint8_t *data;
  size_t size;
  bool has[COUNT_OF(FILES)];
} input;

static void require(bool condition, const char *what) {
  if (condition)
    return;
  fprintf(stderr, "the harness cannot start: %s\n", what);
  exit(EXIT_FAILURE);
}

static void configure(gcm *engine, const char *name, const char *value) {
  require(gcm_configure(engine, name, value) == GCM_OK, gcm_error(engine));
}

static void open_direct(void) {
  direct = gcm_new(NULL);
  lua_State *lua = direct->script.lua;
  luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  require(luaL_loadfile(lua, "spec/suites/fuzz/direct.lua") == LUA_OK,
          "run it from the project's root");
  lua_setfield(lua, -2, "direct");
  lua_pop(lua, 1);
}

void harness_open(void) {
  open_direct();
  snprintf(scratch, sizeof scratch, "%s/gcm-fuzz-XXXXXX",
           getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  require(mkdtemp(scratch) && chdir(scratch) == 0, scratch);
  for (size_t i = 0; i < COUNT_OF(DIRECTORIES); i++)
    require(mkdir(DIRECTORIES[i], 0700) == 0, DIRECTORIES[i]);
  for (size_t way = 0; way < HARNESS_WHOLE_WAYS; way++) {
    readers[way] = gcm_new(NULL);
    configure(readers[way], "symfs", "root");
    configure(readers[way], "report", NULL);
  }
  configure(readers[3], "by", "process,iteration");
  require(gcm_load_text(readers[0], "everything.lua", EVERYTHING) == GCM_OK &&
              gcm_load(readers[2], "pause") == GCM_OK && gcm_load(readers[2], "threads") == GCM_OK,
          "a metric does not load");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

void harness_close(void) {
  for (size_t way = 0; way < HARNESS_WHOLE_WAYS; way++)
    gcm_free(readers[way]);
  gcm_free(direct);
  nftw(scratch, remove_entry, (int)COUNT_OF(DIRECTORIES), FTW_DEPTH | FTW_PHYS);
}

/* The length of the line that marks `name`, if the data starts with it. Not by memcmp: libFuzzer
 * would learn the marks from it, and stray from each target into the others. */
static size_t mark_size(const uint8_t *data, size_t size, const char *name) {
  char mark[LONGEST_MARK];
  size_t length = (size_t)snprintf(mark, sizeof mark, "==> %s <==\n", name), same = 0;
  while (same < length && same < size && data[same] == (uint8_t)mark[same])
    same++;
  return same == length ? length : 0;
}

/* Acts on the mark that the data starts with, if any, and returns its length. */
static size_t follow_mark(FILE **file, const uint8_t *data, size_t size) {
  size_t length = mark_size(data, size, "+");
  if (length && *file)
    fseek(*file, PADDED_SIZE, SEEK_SET);
  for (size_t i = 0; !length && i < COUNT_OF(FILES); i++)
    if ((length = mark_size(data, size, FILES[i])) > 0) {
      if (*file)
        fclose(*file);
      *file = fopen(FILES[i], "wb");
      input.has[i] = true;
    }
  return length;
}

static void write_files(const uint8_t *data, size_t size) {
  for (size_t i = 0; i < COUNT_OF(FILES); i++) {
    if (input.has[i] || i == 0)
      unlink(FILES[i]);
    input.has[i] = false;
  }
  FILE *file = NULL;
  for (size_t at = 0, step; at < size; at += step) {
    if ((step = follow_mark(&file, data + at, size - at)) > 0)
      continue;
    const uint8_t *next = memmem(data + at + 1, size - at - 1, "==> ", 4);
    step = next ? (size_t)(next - data) - at : size - at;
    file = file ? file : fopen(FILES[0], "wb");
    require(file && fwrite(data + at, 1, step, file) == step, "TMPDIR has no room");
  }
  if (file)
    fclose(file);
}

static bool has_file(const char *name) {
  for (size_t i = 0; i < COUNT_OF(FILES); i++)
    if (input.has[i] && strcmp(FILES[i], name) == 0)
      return true;
  return false;
}

/* Messages quote the input, and libFuzzer learns to put the very words that are looked for there.
 */
static bool says(const char *message, const char *words) {
  return strstr(message, words) && !memmem(input.data, input.size, words, strlen(words));
}

/* A refusal may name the shipped script that could not make sense of the input. GCM_FUZZ_STRICT
 * shows those too, since a sound file must not get one. */
static bool is_lua_error(const char *message) {
  return (getenv("GCM_FUZZ_STRICT") || !says(message, "cannot make sense of")) &&
         (says(message, ".lua:") || says(message, "bad argument #") ||
          says(message, "attempt to ") || says(message, "stack traceback:"));
}

/* A limit of --by or of an instrument is the user's to work around, whatever the trace. */
static const char *fault_of(gcm *engine, gcm_status status) {
  const char *message = gcm_error(engine);
  bool refused = status == GCM_BAD_INPUT ? strstr(message, "input") || strstr(message, "limit")
                                         : status == GCM_USAGE && strstr(message, "--by");
  return status == GCM_OK || (refused && !is_lua_error(message)) ? NULL : message;
}

static int discard(void *context, const char *text, size_t size) {
  (void)context, (void)text, (void)size;
  return 0;
}

/* A writer may decline a result, as `folded` does one without stacks. */
static const char *total_and_write(gcm *engine, gcm_status read, unsigned way) {
  if (read != GCM_OK)
    return fault_of(engine, read);
  gcm_result *result;
  gcm_status status = gcm_finish(engine, &result);
  if (status != GCM_OK)
    return status == GCM_BAD_INPUT && !is_lua_error(gcm_error(engine)) ? NULL : gcm_error(engine);
  if (gcm_result_status(result) != GCM_OK && is_lua_error(gcm_error(engine)))
    return gcm_error(engine);
  for (const char *const *format = FORMATS[way]; *format; format++)
    if (gcm_result_write(result, *format, discard, NULL) != GCM_OK &&
        is_lua_error(gcm_error(engine)))
      return gcm_error(engine);
  return NULL;
}

/* The same state twice, so that its cells are merged too. */
static gcm_status merge_twice(gcm *engine) {
  FILE *file = fopen("input.state", "rb");
  char *state = NULL;
  size_t room = 0;
  bool has_text = file && getdelim(&state, &room, '\0', file) > 0;
  gcm_status status = gcm_merge(engine, "input.state", has_text ? state : "");
  if (status == GCM_OK)
    gcm_merge(engine, "input.state", state);
  free(state);
  if (file)
    fclose(file);
  return status;
}

static int push_walk(lua_State *lua, void *context) {
  (void)context;
  lua_pushcfunction(lua, walk_events);
  return 1;
}

static gcm_status call_direct(const char *function, const char *trace) {
  return engine_call(direct, &(Call){"direct", function, &trace, 1, .push_arguments = push_walk});
}

const char *harness_run(const uint8_t *data, size_t size, unsigned way) {
  input.data = data;
  input.size = size;
  write_files(data, size);
  const char *trace = size < 4 || memcmp(data, "==> ", 4) != 0 ? FILES[0] : "input";
  for (size_t i = 0; i < COUNT_OF(OTHER_PARSERS); i++)
    if (has_file(OTHER_PARSERS[i].file))
      return call_direct(OTHER_PARSERS[i].function, trace) != GCM_OK &&
                     is_lua_error(gcm_error(direct))
                 ? gcm_error(direct)
                 : NULL;
  if (way >= HARNESS_WHOLE_WAYS && !has_file("input.state"))
    return fault_of(direct, call_direct(DECODERS[way - HARNESS_WHOLE_WAYS], trace));
  way %= HARNESS_WHOLE_WAYS;
  gcm *engine = readers[way];
  return total_and_write(
      engine, has_file("input.state") ? merge_twice(engine) : gcm_read(engine, trace), way);
}
