#include "base/error.h"

#include <stdio.h>

PRINTF_LIKE(3, 0)
static bool error_vset(Error *error, gcm_status status, const char *format, va_list args) {
  if (!error_failed(error)) {
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, args);
  }
  return false;
}

bool error_set(Error *error, gcm_status status, const char *format, ...) {
  va_list args;
  va_start(args, format);
  error_vset(error, status, format, args);
  va_end(args);
  return false;
}

bool error_no_memory(Error *error) {
  return error_set(error, GCM_NO_MEMORY, "out of memory");
}
