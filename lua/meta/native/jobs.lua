---@meta gcm.native.jobs
-- engine/api/jobs.c

---Close it, whatever happens.
---@class gcm.Pool
---@field next fun(self, done: integer, total: integer): any waits for the next task's answer; nil after an interrupt

---@class gcm.NativeJobs
---@field cpus fun(): integer that this process may run on
---@field start fun(setup: table, tasks: string[], workers: integer): gcm.Pool each is an engine that runs gcm.engine.worker
local jobs = {}
return jobs
