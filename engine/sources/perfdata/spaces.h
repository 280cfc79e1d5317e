/* What each process has mapped where, as of the record being delivered, and so the frames of its
 * callchains. */
#pragma once

#include "core/recording.h"
#include "sources/perfdata/record.h"

/* Of one process, and of all. */
enum { PERFDATA_MAPPING_LIMIT = 1 << 18, PERFDATA_ALL_MAPPINGS_LIMIT = 1 << 24 };

/* Set `source`; the rest starts as zero. */
typedef struct PerfSpaces {
  Source *source;
  Map by_pid;
  size_t mapping_count;
  Map build_ids; /* by interned path */
  ARRAY(Frame) frames;
} PerfSpaces;

/* These return false or NULL with the error set. */
bool perfdata_spaces_map(PerfSpaces *spaces, const PerfRecord *record);
bool perfdata_spaces_add_build_id(PerfSpaces *spaces, const PerfRecord *record);
bool perfdata_spaces_fork(PerfSpaces *spaces, int32_t parent, int32_t child);
void perfdata_spaces_forget(PerfSpaces *spaces, int32_t pid);
/* `chain` is 64-bit addresses and context marks; `mode`, the CPU mode of a sample, says where those
 * before any mark lie. NULL also when it has no frames. */
const Stack *perfdata_spaces_stack(PerfSpaces *spaces, int32_t pid, int mode, Cursor chain);
void perfdata_spaces_free(PerfSpaces *spaces);
