#include "os/guard.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool is_among(int descriptor, const int *list, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (list[i] == descriptor)
      return true;
  return false;
}

static void let_go(int lifeline, const int *kept, size_t kept_count) {
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  DIR *listing = opendir("/proc/self/fd");
  if (nothing < 0 || !listing)
    _exit(EXIT_FAILURE);
  for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    if (descriptor != lifeline && descriptor != dirfd(listing) &&
        !is_among(descriptor, kept, kept_count))
      dup2(nothing, descriptor);
  }
  closedir(listing);
}

/* Changes what ps and pkill see. /proc/self/stat has the bounds of the arguments in fields 48
 * and 49. */
static void take_name(const char *name) {
  enum { FIRST_AFTER_NAME = 3, ARGUMENTS = 48 };
  prctl(PR_SET_NAME, name);
  char text[2048] = "";
  FILE *file = fopen("/proc/self/stat", "re");
  if (!file)
    return;
  char *at = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
  fclose(file);
  for (int field = FIRST_AFTER_NAME; at && field <= ARGUMENTS; field++)
    at = strchr(at + 1, ' ');
  if (!at)
    return;
  uintptr_t start = strtoull(at, &at, 10), end = strtoull(at, NULL, 10);
  /* glibc keeps the address of the first argument. */
  if (start == (uintptr_t)program_invocation_name && end > start) {
    memset(program_invocation_name, 0, end - start);
    snprintf(program_invocation_name, end - start, "%s", name);
  }
}

void guard_wait(int lifeline, const int *kept, size_t kept_count) {
  /* Whatever ends the parent by its name, group or terminal must leave the guard to do its work. */
  sigset_t blocked;
  sigfillset(&blocked);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  setsid();
  take_name("record-guard");
  let_go(lifeline, kept, kept_count);
  if (chdir("/") < 0)
    _exit(EXIT_FAILURE);
  char ignored;
  while (read(lifeline, &ignored, 1) < 0 && errno == EINTR)
    continue;
  /* From now on it can be ended like any process. Ignoring a signal drops one that is pending. */
  signal(SIGTERM, SIG_IGN);
  signal(SIGTERM, SIG_DFL);
  sigdelset(&blocked, SIGTERM);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
}
