#include "symbols/libdw.h"

static const char *const NAMES[] = {LIBDW_FUNCTIONS(LIBRARY_NAME) NULL};
static const Library LIBDW = {"libdw.so.1", "libdw1", NAMES};

bool libdw_load(Libdw *libdw) {
  if (libdw->elf_version)
    return true;
  if (library_try_load(&LIBDW, libdw) && libdw->elf_version(EV_CURRENT) != EV_NONE)
    return true;
  *libdw = (Libdw){0};
  return false;
}
