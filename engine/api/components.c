#include "api/components.h"

#include "api/jobs.h"
#include "bindings/common/json.h"
#include "bindings/common/nearest.h"
#include "bindings/common/utf16.h"
#include "bindings/script/natives.h"
#include "bindings/system/counters.h"
#include "bindings/system/modules.h"
#include "bindings/text/date.h"
#include "bindings/text/parsers.h"
#include "bindings/text/text.h"
#include "sources/gotrace/gotrace.h"
#include "sources/jfr/jfr.h"
#include "sources/links/links.h"
#include "sources/nettrace/nettrace.h"
#include "sources/perfdata/perfdata.h"
#include "sources/tracedat/tracedat.h"
#include "sources/tracejson/tracejson.h"
#include "stages/counters/samples.h"
#include "stages/jfr/jfr.h"
#include "stages/jvmlog/jvmlog.h"
#include "stages/requests/requests.h"
#include "stages/sched/sched.h"

/* Binary formats come first: their magic numbers are surer than any look at text. */
static const SourceFormat *const FORMATS[] = {
    &links_format,
    &perfdata_format,
    &tracedat_format,
    &nettrace_format,
    &jfr_format,
    &gotrace_format,
    &tracejson_format,
    &text_format, /* last: it reads on in search of a line that it knows */
    NULL,
};

static const StageKind *const STAGES[] = {
    &counter_sample_stage, &sched_stage, &requests_stage, &jfr_stage, &jvmlog_stage, NULL,
};

const Components engine_components = {FORMATS, STAGES};

const luaL_Reg engine_modules[] = {
    {"gcm.json", luaopen_gcm_json},
    {"gcm.native.counters", luaopen_gcm_native_counters},
    {"gcm.native.engine", luaopen_gcm_native_engine},
    {"gcm.native.archive", luaopen_gcm_native_archive},
    {"gcm.native.date", luaopen_gcm_native_date},
    {"gcm.native.events", luaopen_gcm_native_events},
    {"gcm.native.failure", luaopen_gcm_native_failure},
    {"gcm.native.files", luaopen_gcm_native_files},
    {"gcm.native.gzip", luaopen_gcm_native_gzip},
    {"gcm.native.history", luaopen_gcm_native_history},
    {"gcm.native.instrument", luaopen_gcm_native_instrument},
    {"gcm.native.jobs", luaopen_gcm_native_jobs},
    {"gcm.native.nearest", luaopen_gcm_native_nearest},
    {"gcm.native.parsers", luaopen_gcm_native_parsers},
    {"gcm.utf16", luaopen_gcm_utf16},
    {"gcm.native.pfm", luaopen_gcm_native_pfm},
    {"gcm.native.processes", luaopen_gcm_native_processes},
    {"gcm.native.recording", luaopen_gcm_native_recording},
    {"gcm.native.packed", luaopen_gcm_native_packed},
    {"gcm.native.row_log", luaopen_gcm_native_row_log},
    {"gcm.native.scopes", luaopen_gcm_native_scopes},
    {"gcm.native.states", luaopen_gcm_native_states},
    {"gcm.native.types", luaopen_gcm_native_types},
    {NULL, NULL},
};
