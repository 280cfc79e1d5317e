/* Fails allocations in turn while gcm reports on traces: allocations SAMPLES SEED TRACE...
 *
 * An allocation fails once, and then from there on. Each run must end in GCM_NO_MEMORY or in the
 * output of an undisturbed one. The jobs are a new engine with pushed events, each trace, and the
 * first two on worker threads. In C, the first allocation of each chain of calls fails; in Lua,
 * SAMPLES of each job's. With 0 for SAMPLES, every allocation does. */
#include <errno.h>
#include <execinfo.h>
#include <jansson.h>
#include <lua.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gcm.h"

/* The linker's --wrap sends the library's calls here. */
#define WRAPPED(type, name, parameters)                                                            \
  type failing_##name parameters __asm__("__wrap_" #name);                                         \
  type real_##name parameters __asm__("__real_" #name)
WRAPPED(void *, malloc, (size_t size));
WRAPPED(void *, calloc, (size_t count, size_t size));
WRAPPED(void *, realloc, (void *memory, size_t size));
WRAPPED(char *, strdup, (const char *text));
WRAPPED(lua_State *, lua_newstate, (lua_Alloc allocate, void *context));

typedef enum Owner { OWNER_C, OWNER_LUA, OWNER_COUNT } Owner;

typedef struct Plan {
  Owner owner;
  long at; /* the first allocation of the owner that fails, from 1; 0: none */
  bool persists;
} Plan;

static Plan plan;
static atomic_long made[OWNER_COUNT];
static atomic_bool struck;
static _Thread_local bool inside_lua;
static _Atomic(lua_Alloc) engine_allocate;

enum { CHAIN_DEPTH = 7, CHAIN_SLOTS = 1 << 20, FOUND_LIMIT = 4096 };

static struct {
  bool noting;
  atomic_bool seen[CHAIN_SLOTS];
  long found[FOUND_LIMIT]; /* the allocations of this job whose chain of calls is new */
  atomic_long found_count;
} chains;

static void note_chain(long number) {
  void *callers[CHAIN_DEPTH];
  uintptr_t hash = 0;
  for (int i = backtrace(callers, CHAIN_DEPTH); i-- > 0;)
    hash = hash * 8191 + ((uintptr_t)callers[i] - (uintptr_t)&chains);
  if (!atomic_exchange(&chains.seen[hash % (CHAIN_SLOTS - 3)], true) &&
      chains.found_count < FOUND_LIMIT / 2)
    chains.found[chains.found_count++] = number;
}

/* Lua collects its garbage and asks again, so a failure of its own takes two refusals. */
static bool fails(Owner owner) {
  long number = ++made[owner];
  if (chains.noting && owner == OWNER_C)
    note_chain(number);
  bool is_turn = plan.at && owner == plan.owner &&
                 (number == plan.at || (owner == OWNER_LUA && number == plan.at + 1));
  if (!is_turn && !(plan.persists && struck))
    return false;
  errno = ENOMEM;
  struck = true;
  return true;
}

void *failing_malloc(size_t size) {
  return fails(OWNER_C) ? NULL : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size) {
  return fails(OWNER_C) ? NULL : real_calloc(count, size);
}

void *failing_realloc(void *memory, size_t size) {
  return !inside_lua && fails(OWNER_C) ? NULL : real_realloc(memory, size);
}

char *failing_strdup(const char *text) {
  return fails(OWNER_C) ? NULL : real_strdup(text);
}

static void *allocate_for_lua(void *context, void *memory, size_t old_size, size_t size) {
  if (size && fails(OWNER_LUA))
    return NULL;
  inside_lua = true;
  lua_Alloc allocate = engine_allocate;
  void *moved = allocate(context, memory, old_size, size);
  inside_lua = false;
  return moved;
}

lua_State *failing_lua_newstate(lua_Alloc allocate, void *context) {
  engine_allocate = allocate;
  return real_lua_newstate(allocate_for_lua, context);
}

typedef struct Job {
  const char *const *traces;
  size_t count;
  gcm *engine; /* kept from run to run, so it must also recover from each failure */
  uint64_t digest;
} Job;

static int digest(void *context, const char *text, size_t size) {
  Job *job = context;
  for (size_t i = 0; i < size; i++)
    job->digest = (job->digest ^ (uint8_t)text[i]) * UINT64_C(1099511628211);
  return 0;
}

static gcm_status start_and_push(Job *job) {
  static const gcm_item PAUSE[] = {{"start", GCM_KIND_INTEGER, .integer = 10},
                                   {"duration", GCM_KIND_INTEGER, .integer = 5},
                                   {"name", GCM_KIND_TEXT, .text = "Young"}};
  gcm_free(job->engine);
  job->engine = gcm_new(NULL);
  gcm_status status = job->engine ? gcm_load(job->engine, "pause") : GCM_NO_MEMORY;
  return status ? status : gcm_push(job->engine, "gc.pause", PAUSE, sizeof PAUSE / sizeof *PAUSE);
}

static gcm_status run(Job *job, Plan next) {
  made[OWNER_C] = made[OWNER_LUA] = 0;
  struck = false;
  job->digest = 0;
  plan = next;
  gcm_result *result = NULL;
  gcm_status status = job->count > 1 ? gcm_read_each(job->engine, job->traces, job->count)
                      : job->count   ? gcm_read(job->engine, job->traces[0])
                                     : start_and_push(job);
  status = status ? status : gcm_finish(job->engine, &result);
  status = status ? status : gcm_result_write(result, "json", digest, job);
  plan = (Plan){0};
  return status;
}

static int lowest_free_descriptor(void) {
  int descriptor = dup(STDOUT_FILENO);
  close(descriptor);
  return descriptor;
}

static bool ends_well(Job *job, Plan next, uint64_t right) {
  int descriptor = lowest_free_descriptor();
  gcm_status status = run(job, next);
  const char *fault = status == GCM_OK && job->digest != right ? "the result is wrong"
                      : status != GCM_OK && (status != GCM_NO_MEMORY || !struck)
                          ? gcm_error(job->engine)
                          : NULL;
  if (!fault && lowest_free_descriptor() != descriptor)
    fault = "a file is left open";
  if (fault)
    printf("%s allocation %ld%s: %s\n", next.owner == OWNER_C ? "C's" : "Lua's", next.at,
           next.persists ? " on" : "", fault);
  if (status != GCM_OK)
    gcm_finish(job->engine, NULL);
  return !fault;
}

static bool fails_well(Job *job, Owner owner, long at, uint64_t right) {
  bool once = ends_well(job, (Plan){owner, at, false}, right);
  return ends_well(job, (Plan){owner, at, true}, right) && once;
}

static bool sweep(Job *job, long samples, unsigned *seed) {
  /* The first run also loads modules, so the second is the one to count. */
  gcm_status status = run(job, plan);
  chains.found_count = 0;
  chains.noting = samples > 0;
  status = status ? status : run(job, plan);
  chains.noting = false;
  if (status != GCM_OK) {
    printf("%s\n", gcm_error(job->engine));
    return false;
  }
  const long in_c = samples ? chains.found_count : made[OWNER_C], in_lua = made[OWNER_LUA];
  const long stride = samples ? in_lua / samples + 1 : 1;
  const uint64_t right = job->digest;
  bool well = true;
  for (long i = 0; i < in_c; i++)
    well &= fails_well(job, OWNER_C, samples ? chains.found[i] : i + 1, right);
  for (long first = 1; first <= in_lua; first += stride)
    well &= fails_well(job, OWNER_LUA, first + rand_r(seed) % stride, right);
  printf("%s: failed %ld allocations in C and %ld in Lua\n",
         job->count > 1 ? "two jobs"
         : job->count   ? job->traces[0]
                        : "a new engine",
         in_c, (in_lua + stride - 1) / stride);
  return well;
}

int main(int count, char **words) {
  enum { FIRST_TRACE = 3 };
  if (count < FIRST_TRACE + 2)
    return EXIT_FAILURE;
  long samples = strtol(words[1], NULL, 10);
  unsigned seed = (unsigned)strtoul(words[2], NULL, 10);
  const char *const *traces = (const char *const *)words + FIRST_TRACE;
  json_set_alloc_funcs(failing_malloc, free);
  setvbuf(stdout, NULL, _IOLBF, 0);
  Job job = {0};
  bool well = sweep(&job, samples, &seed);
  gcm_free(job.engine);
  job.engine = gcm_new(NULL);
  gcm_configure(job.engine, "report", NULL);
  gcm_configure(job.engine, "jobs", "2");
  for (int i = 0; i <= count - FIRST_TRACE; i++) {
    bool in_parallel = i == count - FIRST_TRACE;
    job.traces = in_parallel ? traces : traces + i;
    job.count = in_parallel ? 2 : 1;
    well &= sweep(&job, samples, &seed);
  }
  gcm_free(job.engine);
  return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
