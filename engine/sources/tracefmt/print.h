/* The names that a tracepoint's `print fmt:` gives to the values of a field. That text is C, and
 * libtraceevent crashes when it is damaged, so the few expressions that matter are evaluated here.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TRACEFMT_SYMBOL_LIMIT = 512 };

/* Joins those arguments of `print_format` that are texts and depend on `field` alone, as "R" and
 * "+" do on prev_state. Returns the length, which is 0 if there are none. */
size_t tracefmt_print(const char *print_format, const char *field, int64_t value,
                      char text[TRACEFMT_SYMBOL_LIMIT]);
