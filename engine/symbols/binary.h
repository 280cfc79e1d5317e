/* The symbols of an ELF file, from itself or from its separate debug file. */
#pragma once

#include "core/recording.h"
#include "symbols/libdw.h"
#include "symbols/table.h"

/* Adds the module's functions by their file offsets; none if no fitting binary is found.
 * False without memory. */
bool binary_read_symbols(Recording *recording, const Libdw *libdw, const Module *module,
                         SymbolTable *table);
