/* What the kernel's binary traces tell alike. All return false or NULL with the error set. */
#pragma once

#include "core/recording.h"

/* The auxiliary event for a gap. Its payload is one Value: how many events were lost, or nil. */
Schema *tracefmt_declare_lost(Source *source);

ThreadInfo *tracefmt_thread(Source *source, int32_t tid);
/* Ignores a name that is no text, and the idle task, which has another on each CPU. */
bool tracefmt_name_thread(Source *source, int64_t tid, Value name);
bool tracefmt_name_idle(Source *source);
