/* gc.pause from Flight Recorder events. Each pause is put together from four of them, which makes
 * it the hot part of the adapter; the rest is in lua/gcm/adapters/jfr/. */
#pragma once

#include "core/stage.h"

extern const StageKind jfr_pauses_stage;
