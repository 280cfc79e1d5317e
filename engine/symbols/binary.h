/* The symbols of an ELF file, from itself or from its separate debug file. */
#pragma once

#include "symbols/files.h"
#include "symbols/libdw.h"

/* Sets `table` to the module's functions by their file offsets, if a fitting binary is found.
 * False without memory. */
bool binary_read_symbols(Recording *recording, const Libdw *libdw, const Module *module,
                         FileTables *tables, SymbolTable **table);
