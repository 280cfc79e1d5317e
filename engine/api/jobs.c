/* gcm.native.jobs: worker threads with an engine each, whose answers are taken in order. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <time.h>

#include "api/engine.h"
#include "api/jobs.h"
#include "base/thread.h"
#include "bindings/script/fields.h"

enum { WORKER_LIMIT = 256, TASKS_AHEAD_PER_WORKER = 8, WAIT_NS = 50 * 1000 * 1000 };
enum { PATIENCE_NS = 10 * WAIT_NS };
static const char NAME[] = "pool";
static const char MODULE[] = "gcm.engine.worker";

typedef struct Task {
  const char *argument;
  bool done;
  gcm_status status;
  Arena arena;
  Value answer; /* or the message of a failure */
  Bytes printed;
} Task;

typedef struct Pool Pool;

typedef struct Worker {
  Pool *pool;
  gcm *engine;
  Task *task;
  pthread_t thread;
} Worker;

struct Pool {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  Arena arena;
  Value setup;
  Task *tasks;
  size_t task_count;
  size_t begun;
  size_t taken;
  size_t lead; /* how many tasks may be begun and not taken, which bounds memory */
  bool closing;
  int64_t stopped_at; /* when the workers were first told to stop */
  size_t worker_count;
  Worker workers[WORKER_LIMIT];
};

static int keep_printed(void *context, const char *text, size_t size) {
  Task *task = ((Worker *)context)->task;
  return task && !bytes_append(&task->printed, text, size);
}

static int push_setup(lua_State *lua, void *pool) {
  script_push_value(lua, ((const Pool *)pool)->setup);
  return 1;
}

static void take_answer(lua_State *lua, void *context) {
  Task *task = context;
  task->answer = script_to_value(lua, -1, &task->arena);
}

static Task *claim_task(Pool *pool, Task *finished) {
  pthread_mutex_lock(&pool->lock);
  if (finished)
    finished->done = true;
  pthread_cond_broadcast(&pool->changed);
  while (!pool->closing && pool->begun < pool->task_count &&
         pool->begun >= pool->taken + pool->lead)
    pthread_cond_wait(&pool->changed, &pool->lock);
  Task *task =
      pool->closing || pool->begun == pool->task_count ? NULL : &pool->tasks[pool->begun++];
  pthread_mutex_unlock(&pool->lock);
  return task;
}

static void *work(void *context) {
  Worker *worker = context;
  Call set_up = {MODULE, "set_up", .push_arguments = push_setup, .context = worker->pool};
  gcm_status ready = engine_call(worker->engine, &set_up);
  for (Task *task = NULL; (worker->task = task = claim_task(worker->pool, task)) != NULL;) {
    Call call = {MODULE, "work", &task->argument, 1, .take_result = take_answer, .context = task};
    task->status = ready != GCM_OK ? ready : engine_call(worker->engine, &call);
    const char *why = gcm_error(worker->engine);
    if (task->status != GCM_OK)
      task->answer = value_string(arena_copy(&task->arena, why, strlen(why)));
  }
  return NULL;
}

static void stop_workers(Pool *pool) {
  pthread_mutex_lock(&pool->lock);
  pool->closing = true;
  pthread_cond_broadcast(&pool->changed);
  pthread_mutex_unlock(&pool->lock);
  pool->stopped_at = pool->stopped_at ? pool->stopped_at : time_now();
  /* lua_sethook walks the call frames of a running state, which is safe only on that state's own
   * thread. So the flag must do, unless a script does not come back to look at it. */
  bool is_overdue = time_now() - pool->stopped_at > PATIENCE_NS;
  for (size_t i = 0; i < pool->worker_count; i++) {
    pool->workers[i].engine->script.interrupted = true;
    if (is_overdue)
      gcm_interrupt(pool->workers[i].engine);
  }
}

static struct timespec end_of_wait(void) {
  int64_t until = time_on(CLOCK_REALTIME) + WAIT_NS;
  return (struct timespec){until / NS_PER_SECOND, until % NS_PER_SECOND};
}

static bool has_ended(const Worker *worker) {
  struct timespec until = end_of_wait();
  return pthread_timedjoin_np(worker->thread, NULL, &until) != ETIMEDOUT;
}

static void free_task(Task *task) {
  arena_free(&task->arena);
  array_free(&task->printed);
}

static int close_pool(lua_State *lua) {
  Pool *pool = luaL_checkudata(lua, 1, NAME);
  stop_workers(pool);
  for (; pool->worker_count; pool->worker_count--) {
    while (!has_ended(&pool->workers[pool->worker_count - 1]))
      stop_workers(pool);
    gcm_free(pool->workers[pool->worker_count - 1].engine);
  }
  for (; pool->task_count; pool->task_count--)
    free_task(&pool->tasks[pool->task_count - 1]);
  arena_free(&pool->arena);
  return 0;
}

typedef enum TaskStatus { TASK_DONE, TASK_PENDING, TASK_DROPPED } TaskStatus;

static TaskStatus await_task(Pool *pool) {
  struct timespec until = end_of_wait();
  pthread_mutex_lock(&pool->lock);
  const Task *task = &pool->tasks[pool->taken];
  if (!task->done)
    pthread_cond_timedwait(&pool->changed, &pool->lock, &until);
  TaskStatus task_status = task->done                                    ? TASK_DONE
                           : pool->closing && pool->taken >= pool->begun ? TASK_DROPPED
                                                                         : TASK_PENDING;
  pthread_mutex_unlock(&pool->lock);
  return task_status;
}

static int next_answer(lua_State *lua) {
  Pool *pool = luaL_checkudata(lua, 1, NAME);
  Script *script = script_of(lua);
  TaskStatus task_status = pool->taken < pool->task_count ? TASK_PENDING : TASK_DROPPED;
  while (task_status == TASK_PENDING) {
    script_report_progress(script, (uint64_t)lua_tointeger(lua, 2),
                           (uint64_t)lua_tointeger(lua, 3));
    if (script->interrupted)
      stop_workers(pool);
    task_status = await_task(pool);
  }
  if (task_status == TASK_DROPPED)
    return 0;
  Task *task = &pool->tasks[pool->taken];
  if (task->printed.count)
    script->options.print(script->options.context, (char *)task->printed.items,
                          task->printed.count);
  if (task->status != GCM_OK)
    return task->answer.text ? script_raise(lua, task->status, task->answer.text)
                             : script_raise_no_memory(lua);
  script_push_value(lua, task->answer);
  free_task(task);
  pthread_mutex_lock(&pool->lock);
  pool->taken++;
  pthread_cond_broadcast(&pool->changed);
  pthread_mutex_unlock(&pool->lock);
  return 1;
}

static bool add_worker(Pool *pool, gcm_options options) {
  Worker *worker = &pool->workers[pool->worker_count];
  options.context = worker;
  options.progress = NULL;
  options.print = options.print ? keep_printed : NULL;
  *worker = (Worker){.pool = pool, .engine = gcm_new(&options)};
  bool started = worker->engine && thread_start(&worker->thread, work, worker);
  if (!started)
    gcm_free(worker->engine);
  pool->worker_count += started;
  return started;
}

static int start(lua_State *lua) {
  size_t workers = (size_t)luaL_checkinteger(lua, 3);
  Pool *pool = lua_newuserdatauv(lua, sizeof *pool, 0);
  *pool = (Pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                 .lead = workers * TASKS_AHEAD_PER_WORKER};
  luaL_setmetatable(lua, NAME);
  pool->setup = script_to_value(lua, 1, &pool->arena);
  Value arguments = script_to_value(lua, 2, &pool->arena);
  pool->tasks = arena_alloc(&pool->arena, arguments.size, sizeof *pool->tasks);
  for (; pool->tasks && pool->task_count < arguments.size; pool->task_count++)
    pool->tasks[pool->task_count].argument = arguments.items[pool->task_count].text;
  while (pool->tasks && pool->worker_count < workers && pool->worker_count < WORKER_LIMIT &&
         add_worker(pool, script_of(lua)->options))
    continue;
  return pool->worker_count ? 1 : script_raise_no_memory(lua);
}

static int cpus(lua_State *lua) {
  cpu_set_t allowed;
  lua_pushinteger(lua,
                  sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1);
  return 1;
}

int luaopen_gcm_native_jobs(lua_State *lua) {
  static const luaL_Reg methods[] = {
      {"next", next_answer}, {"__close", close_pool}, {"__gc", close_pool}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"start", start}, {"cpus", cpus}, {NULL, NULL}};
  luaL_newmetatable(lua, NAME);
  luaL_setfuncs(lua, methods, 0);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -2, "__index");
  luaL_newlib(lua, functions);
  return 1;
}
