/* Hands one input to gcm and judges how it ends.
 *
 * An input is a trace, or several files: each starts with a line "==> NAME <==". harness.c lists
 * the names. The line "==> + <==" pads the current file to 4096 bytes, so that what comes before
 * can change its length. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Which events and fields are wanted decides which paths a source takes, so there are several. The
 * first are whole evaluations, with adapters, metrics and writers. The others only decode. */
enum { HARNESS_WHOLE_WAYS = 4, HARNESS_WAYS = 7 };

/* Makes the engines, and a scratch directory that becomes the current one. Exits on failure. */
void harness_open(void);
void harness_close(void);

/* Returns NULL if the input gave figures or a refusal that names it; otherwise what went wrong. */
const char *harness_run(const uint8_t *data, size_t size, unsigned way);
