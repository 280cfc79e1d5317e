#include "core/stage.h"

#include "counters/sample_stage.h"

const StageKind *const stage_kinds[] = {
    &counter_sample_stage,
    NULL,
};
