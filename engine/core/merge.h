/* Runs a recording: takes the earliest event of any source and delivers it, until none is left.
 * What returns false or MERGE_FAILED has set the recording's error. */
#pragma once

#include "core/recording.h"

typedef enum MergeState { MERGE_ENDED, MERGE_IDLE, MERGE_STOPPED, MERGE_FAILED } MergeState;

/* Once the scripts have subscribed: starts the stages, and settles the clock and the start. */
bool merge_start(Recording *recording);
/* Stops after about `most` events. Several files that are followed are also read no further than
 * the time `until`. May be called again after MERGE_IDLE. */
MergeState merge_run(Recording *recording, uint64_t most, int64_t until);
/* Delivers an event that is on the recording's clock, and all that it leads to. */
bool merge_deliver(Recording *recording, Event *event);
/* Settles the end and lets the stages finish. */
bool merge_finish(Recording *recording);
