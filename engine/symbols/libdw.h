/* elfutils' libdw, loaded on first use: with the libraries that it needs, linking it would slow the
 * start of every command. */
#pragma once

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdbool.h>

#include "base/library.h"

#define LIBDW_FUNCTIONS(X)                                                                         \
  X(elf_version)                                                                                   \
  X(elf_begin)                                                                                     \
  X(elf_end)                                                                                       \
  X(elf_kind)                                                                                      \
  X(elf_getphdrnum)                                                                                \
  X(elf_getscn)                                                                                    \
  X(gelf_getphdr)                                                                                  \
  X(gelf_getshdr)                                                                                  \
  X(dwelf_elf_gnu_build_id)                                                                        \
  X(dwfl_begin)                                                                                    \
  X(dwfl_end)                                                                                      \
  X(dwfl_report_elf)                                                                               \
  X(dwfl_module_info)                                                                              \
  X(dwfl_module_getsymtab)                                                                         \
  X(dwfl_module_getsym_info)

typedef struct Libdw {
  LIBDW_FUNCTIONS(LIBRARY_POINTER)
} Libdw;

/* False if it is not installed. */
bool libdw_load(Libdw *libdw);
