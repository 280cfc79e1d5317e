/* Fails allocations in turn while gcm reads traces: allocations METRIC IN_C IN_LUA SEED JOB...
 *
 * An allocation fails once, and then from there on. Each run must end in GCM_NO_MEMORY or in the
 * output of an undisturbed one. A job is a trace; two with a comma between, for worker threads; or
 * `new`, for a new engine with pushed events. IN_C is `every`, or `chains` for the first allocation
 * of each chain of calls. IN_LUA is `every`, or how many of each job's. METRIC may be `report`.
 * Symbols come from ./root. */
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

/* The linker's --wrap sends the calls of gcm, and of the libraries that are linked statically,
 * here. */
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
  const char *traces[2];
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

typedef struct Choice {
  bool by_chains;
  long lua_samples; /* 0: every one */
  unsigned seed;
} Choice;

static bool sweep(Job *job, Choice *choice) {
  /* The first run also loads modules, so the second is the one to count. */
  gcm_status status = run(job, plan);
  chains.found_count = 0;
  chains.noting = choice->by_chains;
  status = status ? status : run(job, plan);
  chains.noting = false;
  if (status != GCM_OK) {
    printf("%s\n", gcm_error(job->engine));
    return false;
  }
  const long in_c = choice->by_chains ? chains.found_count : made[OWNER_C],
             in_lua = made[OWNER_LUA];
  const long stride = choice->lua_samples ? in_lua / choice->lua_samples + 1 : 1;
  const uint64_t right = job->digest;
  bool well = true;
  for (long i = 0; i < in_c; i++)
    well &= fails_well(job, OWNER_C, choice->by_chains ? chains.found[i] : i + 1, right);
  for (long first = 1; first <= in_lua; first += stride)
    well &= fails_well(job, OWNER_LUA, first + rand_r(&choice->seed) % stride, right);
  printf("%s: failed %ld allocations in C and %ld in Lua\n", job->count ? job->traces[0] : "new",
         in_c, (in_lua + stride - 1) / stride);
  return well;
}

static bool sweep_job(const char *metric, char *word, Choice *choice) {
  Job job = {0};
  if (strcmp(word, "new") != 0) {
    while (word && job.count < 2)
      job.traces[job.count++] = strsep(&word, ",");
    job.engine = gcm_new(NULL);
    if (strcmp(metric, "report") == 0)
      gcm_configure(job.engine, "report", NULL);
    else
      gcm_load(job.engine, metric);
    gcm_configure(job.engine, "jobs", "2");
    gcm_configure(job.engine, "symfs", "root");
  }
  bool well = sweep(&job, choice);
  gcm_free(job.engine);
  return well;
}

int main(int count, char **words) {
  enum { FIRST_JOB = 5 };
  if (count <= FIRST_JOB)
    return EXIT_FAILURE;
  Choice choice = {strcmp(words[2], "chains") == 0, strtol(words[3], NULL, 10),
                   (unsigned)strtoul(words[4], NULL, 10)};
  json_set_alloc_funcs(failing_malloc, free);
  setvbuf(stdout, NULL, _IOLBF, 0);
  bool well = true;
  for (int i = FIRST_JOB; i < count; i++)
    well &= sweep_job(words[1], words[i], &choice);
  return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
