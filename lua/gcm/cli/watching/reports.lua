-- Writes the HTML reports of incidents, one at a time and in a process of their own, so that the
-- watch neither waits for them nor keeps their memory.
local Incidents = require "gcm.record.incidents"
local children = require "gcm.cli.watching.children"
local files = require "gcm.native.files"
local tables = require "gcm.util.tables"

---@alias gcm.ReportJob {path: string, done: fun(problem: string?), attempts: integer}

---@class gcm.Reports
---@field private commands string[][] to try in turn, each without the trace
---@field private signals gcm.Signals
---@field private jobs gcm.ReportJob[]
---@field private child? gcm.Child that works on the first job
---@field private errors? gcm.File what it says
local Reports = {}
Reports.__index = Reports

-- What explains an incident, beside a user's own metric.
local EXPLAINING = { "stalls", "pause", "why", "heap", "threads" }
local INHERITED_FLAGS = { "set", "budget", "budget-file" }

---@param args table
---@param metrics string[] that are watched
---@param shipped string[]
---@param signals gcm.Signals
---@return gcm.Reports
function Reports.new(args, metrics, shipped, signals)
  local own = tables.filter(metrics, function(name)
    return not tables.find(shipped, name)
  end)
  local explaining = tables.filter(EXPLAINING, function(name)
    return tables.find(shipped, name) and not tables.find(metrics, name)
  end)
  -- The second command serves if a user's values have the same names as shipped ones.
  local alone = tables.append({ "run" }, metrics)
  local commands = { own[1] and tables.append(tables.copy(alone), explaining) or { "report" }, alone }
  for _, words in ipairs(commands) do
    for _, flag in ipairs(INHERITED_FLAGS) do
      children.add_flag(words, "--" .. flag, args[flag:gsub("-", "_")])
    end
    tables.append(words, { "--jobs=1", args.unrestricted and "--unrestricted" or nil })
  end
  return setmetatable({ commands = commands, signals = signals, jobs = {} }, Reports)
end

---@param path string of a recording
---@param done fun(problem: string?)
function Reports:add(path, done)
  table.insert(self.jobs, { path = path, done = done, attempts = 0 })
end

---@private
---@param job gcm.ReportJob
---@return string? why it could not be started
function Reports:start(job)
  job.attempts = job.attempts + 1
  local path = job.path:find("^/") and job.path or "./" .. job.path
  local words =
    tables.append(tables.copy(self.commands[job.attempts]), { path, "-o", path .. "/" .. Incidents.REPORT })
  local errors, other_end = files.pipe()
  if not errors then
    return tostring(other_end)
  end
  local writing <close> = other_end --[[@as gcm.File]]
  local child, why = children.start(words, { errors = writing }, self.signals)
  self.child = child
  self.errors = errors
  return why
end

---Collects a report that is done, and starts the next.
---@return boolean is_busy
function Reports:advance()
  local job, said = self.jobs[1], nil
  if self.child and not self.child:poll() then
    return true
  elseif self.child then
    said = (self.errors:read() or ""):match("([^\n]*)\n*$"):gsub("^gcm: ", "")
    self.errors:close()
    self.child = nil
  end
  if not job then
    return false
  end
  local is_written = files.stat(job.path .. "/" .. Incidents.REPORT)
  if not is_written and self.commands[job.attempts + 1] then
    said = self:start(job)
  end
  if not self.child then
    table.remove(self.jobs, 1).done(not is_written and said or nil)
  end
  return self.jobs[1] ~= nil
end

return Reports
