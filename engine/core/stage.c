#include "core/stage.h"

const StageKind *const stage_kinds[] = {
    NULL,
};
