/* Puts the files of a recording on one clock. */
#pragma once

#include "core/recording.h"

/* Sets each source's `shift` and the recording's `to_unix`. Called when every source has read as
 * far as its first event. False, with the error set, if the files cannot be related. */
bool clock_align(Recording *recording);

/* Files that are being written lag behind each other, so their newest events must wait for the
 * others'. This is the time up to which all are taken to be complete. */
int64_t clock_horizon(const Recording *recording);
/* False for a time still to come on this machine, which is therefore of another. */
bool clock_is_live(int64_t time);

/* After the last event: false, with the error set, if the files' times leave a gap that shows them
 * to be of different runs. */
bool clock_check_overlap(Recording *recording);
