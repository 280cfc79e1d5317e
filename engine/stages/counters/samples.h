/* Makes `counter.sample` from the samples of every counter, whatever the source calls it. */
#pragma once

#include "core/stage.h"

extern const StageKind counter_sample_stage;
