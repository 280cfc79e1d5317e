---@meta gcm.native.counters
-- engine/bindings/system/counters.c and meter.c.

---@class gcm.Meter
---@field add fun(self, group: gcm.KernelEvent[]): integer?, integer, integer first slot; or nil, errno, member
---@field read_usage fun(self) makes every measurement of the calling thread read getrusage too
---@field follow fun(self, tid?: integer) a thread of another process, or else the calling one
---@field running fun(self): boolean
---@field measurements fun(self): integer
---@field measurement fun(self, measurement: integer): integer, integer, integer, integer? start, end, operations, bytes
---@field reading fun(self, measurement: integer, slot: integer): integer, integer, integer count, ns enabled, ns running
---@field usage fun(self, measurement: integer, field: string): integer
---@field forget fun(self) drops the measurements
---@field close fun(self) leaves it empty

---A forked process that waits to become the command. Closing it ends one that was never run.
---@class gcm.HeldCommand

---@class gcm.NativeCounters
---@field meter fun(command_pid?: integer): gcm.Meter
---@field now fun(): integer
---@field fork fun(words: string[], to_stderr?: boolean): gcm.HeldCommand?, any held command, pid; or nil, why
---@field run_measurement fun(held: gcm.HeldCommand?, meter: gcm.Meter, ops: integer): integer?, any, integer status, signal, peak RSS
local counters = {}
return counters
