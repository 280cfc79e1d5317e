#include "script/natives.h"

#include "marshal/json.h"
#include "process/modules.h"

const luaL_Reg native_modules[] = {
    {"gcm.json", luaopen_gcm_json},
    {"gcm.native.counters", luaopen_gcm_native_counters},
    {"gcm.native.events", luaopen_gcm_native_events},
    {"gcm.native.failure", luaopen_gcm_native_failure},
    {"gcm.native.files", luaopen_gcm_native_files},
    {"gcm.native.gzip", luaopen_gcm_native_gzip},
    {"gcm.native.instrument", luaopen_gcm_native_instrument},
    {"gcm.native.jobs", luaopen_gcm_native_jobs},
    {"gcm.native.io", luaopen_gcm_native_io},
    {"gcm.native.processes", luaopen_gcm_native_processes},
    {"gcm.native.rings", luaopen_gcm_native_rings},
    {"gcm.native.recording", luaopen_gcm_native_recording},
    {"gcm.native.scopes", luaopen_gcm_native_scopes},
    {"gcm.native.states", luaopen_gcm_native_states},
    {"gcm.native.types", luaopen_gcm_native_types},
    {NULL, NULL},
};
