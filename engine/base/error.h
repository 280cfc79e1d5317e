/* Errors are values: a function that fails fills an Error and returns false or NULL. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "gcm.h"

#define PRINTF_LIKE(at, first) __attribute__((format(printf, at, first)))

typedef struct Error {
  gcm_status status; /* GCM_OK while nothing has failed */
  char message[4096];
} Error;

/* The first error stays, as later ones are its consequences. Both return false. */
bool error_set(Error *error, gcm_status status, const char *format, ...) PRINTF_LIKE(3, 4);
bool error_no_memory(Error *error);

static inline bool error_failed(const Error *error) {
  return error->status != GCM_OK;
}

static inline void error_clear(Error *error) {
  error->status = GCM_OK;
  error->message[0] = '\0';
}
