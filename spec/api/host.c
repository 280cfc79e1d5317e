/* host SCENARIO: uses libgcm as a program would, and prints what the spec checks. */
#include <gcm.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, REGIONS = 2500 };

static void require(gcm *engine, gcm_status status) {
  if (status != GCM_OK) {
    fprintf(stderr, "status %d: %s\n", status, gcm_error(engine));
    exit(1);
  }
}

static void show(gcm *engine, gcm_status status) {
  printf("%d %s\n", status, status ? gcm_error(engine) : "");
}

static gcm *new_engine(const char *counters) {
  gcm *engine = gcm_new(NULL);
  require(engine, gcm_load(engine, "duration"));
  require(engine, gcm_load(engine, "counters"));
  require(engine, gcm_configure(engine, "counters", counters));
  return engine;
}

static int write_out(void *context, const char *text, size_t size) {
  return fwrite(text, 1, size, context) != size;
}

static void print_and_free(gcm *engine) {
  gcm_result *result;
  require(engine, gcm_finish(engine, &result));
  require(engine, gcm_result_write(result, "json", write_out, stdout));
  gcm_free(engine);
}

/* One page fault each; a sanitizer's shadow memory would add more. */
__attribute__((no_sanitize("address"))) static void touch_pages(size_t count) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *memory = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, count * page, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < count; i++)
    memory[i * page] = 1;
  munmap(memory, count * page);
}

static void measure_pages(gcm *engine, size_t count) {
  require(engine, gcm_begin(engine));
  touch_pages(count);
  require(engine, gcm_end(engine, (int64_t)count));
}

static void regions(void) {
  gcm *engine = new_engine("page-faults,context-switches");
  require(engine, gcm_configure(engine, "by", "iteration"));
  measure_pages(engine, 1000);
  touch_pages(5000);
  measure_pages(engine, 2000);
  require(engine, gcm_begin(engine));
  for (int i = 0; i < 20; i++)
    usleep(1000);
  require(engine, gcm_end(engine, 0));
  print_and_free(engine);
}

static void *count_alone(void *pages) {
  gcm *engine = new_engine("page-faults");
  for (int i = 0; i < REGIONS; i++)
    measure_pages(engine, (size_t) * (int64_t *)pages);
  gcm_result *result;
  require(engine, gcm_finish(engine, &result));
  require(engine, gcm_result_integer(result, 0, "counters.page-faults.per_op", pages));
  int64_t count = 0;
  require(engine, gcm_result_integer(result, 0, "duration.count", &count));
  size_t scopes = gcm_result_scopes(result);
  gcm_free(engine);
  return count == REGIONS && scopes == 1 ? pages : NULL;
}

static void threads(void) {
  pthread_t started[THREADS];
  int64_t values[THREADS];
  for (int i = 0; i < THREADS; i++) {
    values[i] = 4 + i;
    pthread_create(&started[i], NULL, count_alone, &values[i]);
  }
  for (int i = 0; i < THREADS; i++) {
    void *complete;
    pthread_join(started[i], &complete);
    printf("%lld %s\n", (long long)values[i], complete ? "complete" : "short");
  }
}

static void *measure_elsewhere(void *engine) {
  measure_pages(engine, 3000);
  return NULL;
}

static void *end_elsewhere(void *engine) {
  show(engine, gcm_end(engine, 1));
  return NULL;
}

static void on_a_thread(void *(*work)(void *), gcm *engine) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, engine);
  pthread_join(thread, NULL);
}

static void moves(void) {
  gcm *engine = new_engine("page-faults");
  on_a_thread(measure_elsewhere, engine);
  on_a_thread(measure_elsewhere, engine);
  measure_pages(engine, 1000);
  print_and_free(engine);
}

static void misuse(void) {
  gcm *engine = gcm_new(NULL);
  show(engine, gcm_begin(engine));
  show(engine, gcm_end(engine, 1));
  show(engine, gcm_configure(engine, "counters", "cycels"));
  require(engine, gcm_load(engine, "duration"));
  require(engine, gcm_begin(engine));
  show(engine, gcm_begin(engine));
  show(engine, gcm_end(engine, -1));
  require(engine, gcm_begin(engine));
  on_a_thread(end_elsewhere, engine);
  show(engine, gcm_finish(engine, NULL));
  show(engine, gcm_count(engine, NULL, 0));
  show(engine, gcm_begin(engine));
  gcm_free(engine);
}

static void own_events(void) {
  gcm *engine = new_engine("task-clock");
  require(engine, gcm_configure(engine, "by", "iteration"));
  require(engine, gcm_load_text(engine, "hits.lua",
                                "return require('gcm').metric('hits', '', function(m)\n"
                                "  m:counter('minor-faults')\n"
                                "  m:sum('hits', 'count'):observe('hit', 1)\n"
                                "end)"));
  for (int hits = 1; hits <= 3; hits++) {
    require(engine, gcm_begin(engine));
    for (int i = 0; i < hits; i++)
      require(engine, gcm_push(engine, "hit", NULL, 0));
    require(engine, gcm_end(engine, 1));
    require(engine, gcm_push(engine, "hit", NULL, 0));
  }
  print_and_free(engine);
}

static void executes(void) {
  measure_pages(new_engine("page-faults:u,task-clock:u"), 1);
  execlp("ls", "ls", "-l", "/proc/self/fd", (char *)NULL);
}

/* The time limit also stops the engine's own Lua, which would have closed the copy of the pipe. */
static void runs_late(void) {
  gcm *engine = gcm_new(&(gcm_options){.size = sizeof(gcm_options), .time_limit = 0.3});
  require(engine, gcm_load_text(engine, "endless.lua",
                                "return require('gcm').metric('endless', '', function(m)\n"
                                "  m:on('gc.pause', function() while true do end end)\n"
                                "end)"));
  require(engine, gcm_configure(engine, "by", "iteration"));
  show(engine, gcm_read(engine, "-"));
  gcm_free(engine);
  fflush(stdout);
  if (fork() == 0)
    execlp("sh", "sh", "-c", "ls -l /proc/$PPID/fd", (char *)NULL);
  wait(NULL);
}

/* Loading fails at another place with each limit, and must leave nothing half done. */
static void starves(void) {
  gcm_status first = GCM_NO_MEMORY;
  for (size_t limit = 64 << 10; first == GCM_NO_MEMORY; limit += 1000) {
    gcm *engine = gcm_new(&(gcm_options){.size = sizeof(gcm_options), .memory_limit = limit});
    if (!engine)
      continue;
    first = gcm_load(engine, "pause");
    gcm_status second = gcm_load(engine, "gc");
    if (second != GCM_NO_MEMORY)
      require(engine, second);
    gcm_free(engine);
  }
  printf("%d\n", first);
}

int main(int count, char **arguments) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"regions", regions},     {"threads", threads},       {"moves", moves},
                   {"misuse", misuse},       {"own-events", own_events}, {"executes", executes},
                   {"runs-late", runs_late}, {"starves", starves}};
  for (size_t i = 0; count == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
    if (strcmp(arguments[1], scenarios[i].name) == 0) {
      scenarios[i].run();
      return 0;
    }
  }
  return 2;
}
