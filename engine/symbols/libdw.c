#include "symbols/libdw.h"

#include <dlfcn.h>
#include <string.h>

static bool find(void *library, const char *name, void *member) {
  void *function = dlsym(library, name);
  memcpy(member, &function, sizeof function);
  return function != NULL;
}

bool libdw_load(Libdw *libdw) {
  if (libdw->library)
    return true;
  libdw->library = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  bool complete = libdw->library != NULL;
#define LIBDW_FIND(name) complete = complete && find(libdw->library, #name, &libdw->name);
  LIBDW_FUNCTIONS(LIBDW_FIND)
#undef LIBDW_FIND
  if (complete && libdw->elf_version(EV_CURRENT) != EV_NONE)
    return true;
  libdw_unload(libdw);
  return false;
}

void libdw_unload(Libdw *libdw) {
  if (libdw->library)
    dlclose(libdw->library);
  libdw->library = NULL;
}
