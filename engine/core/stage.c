#include "core/stage.h"

#include "counters/sample_stage.h"
#include "sched/sched.h"

const StageKind *const stage_kinds[] = {
    &counter_sample_stage,
    &sched_stage,
    NULL,
};
