/* libtraceevent crashes on damaged text, so it only sees what this rewrites. */
#pragma once

#include "base/array.h"

enum { TRACEFMT_FIELD_LIMIT = 1024 };

/* Writes a format that holds, in one spelling, the `field:` lines of `text` that follow a strict
 * grammar, and an empty print format. Counts the other lines in *dropped. False without memory. */
bool tracefmt_guard(const char *text, Bytes *safe, size_t *dropped);
