/* Nameless files in TMPDIR, for input that must be read twice. Both set errno when they fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A descriptor, or -1. */
int temporary_open(void);
bool temporary_append(int descriptor, const void *data, size_t size);
