#include "os/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <string.h>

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

/* libpfm4 keeps its state in globals, so this is shared by all engines; it never changes. */
static struct {
  __typeof__(pfm_get_os_event_encoding) *encode;
  __typeof__(pfm_strerror) *explain;
} pfm;

static bool find(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  memcpy(function, &address, sizeof address);
  return address != NULL;
}

static void load(void) {
  void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
  __typeof__(pfm_initialize) *initialize;
  if (library && find(library, "pfm_initialize", &initialize) && initialize() == PFM_SUCCESS &&
      find(library, "pfm_strerror", &pfm.explain))
    find(library, "pfm_get_os_event_encoding", &pfm.encode);
}

bool pfm_encode(const char *name, struct perf_event_attr *attr, const char **problem) {
  static pthread_once_t loaded = PTHREAD_ONCE_INIT;
  pthread_once(&loaded, load);
  if (!pfm.encode) {
    *problem = "CPU-specific names need libpfm4, which did not load";
    return false;
  }
  *attr = (struct perf_event_attr){.size = sizeof *attr};
  Encoding encoding = {.attr = attr, .size = sizeof encoding};
  int status = pfm.encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
  *problem = status == PFM_SUCCESS || status == PFM_ERR_NOTFOUND ? NULL : pfm.explain(status);
  return status == PFM_SUCCESS;
}
