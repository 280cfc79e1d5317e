#include "core/stage.h"

#include "adapters/jfr_pauses.h"
#include "counters/sample_stage.h"
#include "sched/sched.h"

const StageKind *const stage_kinds[] = {
    &counter_sample_stage,
    &sched_stage,
    &jfr_pauses_stage,
    NULL,
};
