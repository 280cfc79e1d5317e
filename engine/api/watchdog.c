#include "api/watchdog.h"

#include <signal.h>

enum { GRACE_SECONDS = 2 };

/* The timer carries the function itself, because its thread may outlive the engine. */
typedef union Carried {
  union sigval value;
  gcm_stuck_fn stuck;
} Carried;

static void bark(union sigval value) {
  (Carried){value}.stuck();
}

/* On the thread's CPU time, so that waiting for a pipe or a command is not taken for it. */
Watchdog watchdog_start(const Script *script) {
  const gcm_options *options = &script->options;
  Watchdog watchdog = {0};
  if (!options->stuck || !script->deadline)
    return watchdog;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                           .sigev_notify_function = bark,
                           .sigev_value = (Carried){.stuck = options->stuck}.value};
  struct itimerspec due = {.it_value.tv_sec = (time_t)options->time_limit + GRACE_SECONDS};
  watchdog.armed = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &watchdog.timer) == 0;
  if (watchdog.armed)
    timer_settime(watchdog.timer, 0, &due, NULL);
  return watchdog;
}

void watchdog_stop(Watchdog watchdog) {
  if (watchdog.armed)
    timer_delete(watchdog.timer);
}
