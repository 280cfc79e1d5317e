/* forking_host TRACE: forks while a thread reads the trace again and again. Each child reads it
 * too. */
#include <gcm.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 60, PATIENCE_SECONDS = 20 };

static atomic_bool is_over;

static gcm_status read_once(const char *trace) {
  gcm *engine = gcm_new(NULL);
  gcm_status status = gcm_load(engine, "threads");
  if (status == GCM_OK)
    status = gcm_read(engine, trace);
  gcm_free(engine);
  return status;
}

static void *keep_reading(void *trace) {
  while (!is_over)
    read_once(trace);
  return NULL;
}

int main(int count, char **arguments) {
  pthread_t reader;
  if (count != 2 || pthread_create(&reader, NULL, keep_reading, arguments[1]) != 0)
    return 2;
  int hung = 0;
  for (int i = 0; i < CHILDREN && !hung; i++) {
    pid_t child = fork();
    if (child == 0) {
      alarm(PATIENCE_SECONDS);
      _exit((int)read_once(arguments[1]));
    }
    int status = 1;
    waitpid(child, &status, 0);
    hung += status != 0;
  }
  is_over = 1;
  pthread_join(reader, NULL);
  printf("%d children hung\n", hung);
  return 0;
}
