-- Which threads work for the collector during a pause. Ids are those that the runtime knows.

---@class gcm.why.Collectors
---@field package m gcm.Metric
---@field package process_of table<integer, integer> by tid, as far as the kernel's trace tells
---@field package workers table<integer|false, table<integer, true>> by pid, false where that is unknown
local Collectors = {}
Collectors.__index = Collectors

---@param m gcm.Metric
---@return gcm.why.Collectors
function Collectors.follow(m)
  local self = setmetatable({ m = m, process_of = {}, workers = { [false] = {} } }, Collectors)
  m:on("thread.name", function(e)
    self.process_of[e.local_tid or e.tid] = e.local_pid or e.pid
  end)
  m:on("gc.thread", function(e)
    if e.tid then
      local pid = e.pid or self.process_of[e.tid] or false
      self.workers[false][e.tid] = nil
      self.workers[pid] = self.workers[pid] or {}
      self.workers[pid][e.tid] = e.role ~= "concurrent" or nil
    end
  end)
  return self
end

---A log may name neither process nor thread: it is then of the only process that has a collector.
---@param pause gcm.Pause
---@return integer?
function Collectors:process(pause)
  if pause.pid or pause.tid then
    return pause.pid or self.process_of[pause.tid]
  end
  local only
  for pid in pairs(self.workers) do
    if pid and only then
      return nil
    end
    only = pid or only
  end
  return only
end

---What the collector's threads did during a pause. If the runtime names none of them, they are all
---of the process's threads that are awake, since the application's are halted.
---@param pause gcm.Pause
---@return gcm.ThreadState[]
function Collectors:states(pause)
  local pid, tids = self:process(pause), { pause.tid }
  for tid in pairs(self.workers[pid or false] or {}) do
    if tid ~= pause.tid then
      table.insert(tids, tid)
    end
  end
  -- Where the kernel's trace has pids, one that is still unknown is of a thread that never ran.
  for tid in pairs(self.workers[false]) do
    local belongs = self.process_of[tid] == pid or not next(self.process_of)
    if pid and belongs and tid ~= pause.tid then
      table.insert(tids, tid)
    end
  end
  table.sort(tids)
  return self.m:states(
    pid and #tids == 0 and { pid = pid } or tids,
    pause.start,
    pause.start + pause.duration
  )
end

return Collectors
