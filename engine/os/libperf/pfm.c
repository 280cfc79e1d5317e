#include "os/pfm.h"

#include <perfmon/pfmlib.h>
#include <pthread.h>

#include "base/library.h"

/* pfm_perf_encode_arg_t, whose header brings a second definition of perf_event_attr. */
typedef struct Encoding {
  struct perf_event_attr *attr;
  char **full_name;
  size_t size;
  int index;
  int cpu;
  int flags;
  int padding;
} Encoding;

#define FUNCTIONS(F) F(pfm_initialize) F(pfm_strerror) F(pfm_get_os_event_encoding)

static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
static const Library LIBPFM = {"libpfm.so.4", "libpfm4", NAMES};

/* libpfm4 keeps its state in globals, so these are shared by all engines; they never change. */
static struct { FUNCTIONS(LIBRARY_POINTER) } call;
static bool is_ready;

static void load(void) {
  is_ready = library_try_load(&LIBPFM, &call) && call.pfm_initialize() == PFM_SUCCESS;
}

bool pfm_encode(const char *name, struct perf_event_attr *attr, const char **problem) {
  static pthread_once_t loaded = PTHREAD_ONCE_INIT;
  pthread_once(&loaded, load);
  if (!is_ready) {
    *problem = "CPU-specific names need libpfm4, which did not load";
    return false;
  }
  *attr = (struct perf_event_attr){.size = sizeof *attr};
  Encoding encoding = {.attr = attr, .size = sizeof encoding};
  int status =
      call.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
  *problem = status == PFM_SUCCESS || status == PFM_ERR_NOTFOUND ? NULL : call.pfm_strerror(status);
  return status == PFM_SUCCESS;
}
