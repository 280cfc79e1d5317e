#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int temporary_open(void) {
  const char *directory = getenv("TMPDIR");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/gcm-XXXXXX", directory && *directory ? directory : "/tmp");
  int descriptor = mkostemp(path, O_CLOEXEC);
  if (descriptor >= 0)
    unlink(path);
  return descriptor;
}

bool temporary_append(int descriptor, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t wrote = write(descriptor, (const char *)data + done, size - done);
    if (wrote < 0 && errno != EINTR)
      return false;
    done += wrote > 0 ? (size_t)wrote : 0;
  }
  return true;
}
