/* The stage that emits thread.interval and thread.name, and answers m:states. */
#pragma once

#include "stages/sched/machine.h"

extern const StageKind sched_stage;

/* NULL unless the stage was started. */
const Machine *sched_machine(const Recording *recording);
