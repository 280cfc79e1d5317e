-- Applies --by, --pid, --from and --to to a recording, and describes the scopes that result.
local failure = require "gcm.script.failure"
local recording = require "gcm.native.recording"
local scopes = require "gcm.native.scopes"

---@class gcm.Scoping
---@field settings gcm.Settings
---@field iterations table[] by start
---@field from? integer
---@field to? integer
local Scoping = {}
Scoping.__index = Scoping

---@class gcm.Part: gcm.Scope
---@field id integer
---@field name gcm.ScopeName

---@param instant? gcm.Instant
---@param info gcm.RecordingInfo
---@return integer?
local function on_clock(instant, info)
  if not instant then
    return nil
  elseif not info.start then
    failure.input("%s: has no time stamps, so --from and --to cannot apply", info.inputs[1].path)
  elseif instant.unix and not info.to_unix then
    local advice = "give the time from its start, such as 12.5s"
    failure.input(
      "%s: does not know the time of day, so `%s` has no place in it; %s",
      info.inputs[1].path,
      instant.text,
      advice
    )
  end
  return instant.unix and instant.unix - info.to_unix or info.start + instant.elapsed
end

---Once the recording has started.
---@param settings gcm.Settings
---@param iterations table[]
---@return gcm.Scoping
function Scoping.apply(settings, iterations)
  local info, by = recording.describe(), settings.by
  local from, to = on_clock(settings.from, info), on_clock(settings.to, info)
  if from and to and from >= to then
    failure.usage("--from must come before --to")
  end
  scopes.divide {
    process = by.process,
    iteration = by.iteration,
    window = by.window,
    pids = settings.pids,
    from = from,
    to = to,
  }
  for _, iteration in ipairs(iterations) do
    scopes.add_iteration(iteration)
  end
  return setmetatable({ settings = settings, iterations = iterations, from = from, to = to }, Scoping)
end

---Windows and iterations in which nothing happened are scopes too.
---@param info gcm.RecordingInfo
---@param start integer
---@param stop integer
function Scoping:include_quiet_scopes(info, start, stop)
  local by = self.settings.by
  if by.window and not by.process and not by.iteration then
    for window = (start - info.start) // by.window, (stop - 1 - info.start) // by.window do
      scopes.include { window = window }
    end
  elseif by.iteration and not by.process and not by.window then
    for index, iteration in ipairs(self.iterations) do
      if iteration.start <= stop and iteration.start + iteration.duration >= start then
        scopes.include { iteration = index }
      end
    end
  end
end

---@param key gcm.ScopeKey
---@param total gcm.Part
---@param origin? integer the recording's start
---@return gcm.Part
function Scoping:describe(key, total, origin)
  local part =
    { id = key.id, total = false, pid = key.pid, comm = key.comm, start = total.start, wall = total.wall }
  local name = { pid = key.pid, comm = key.comm }
  local iteration = self.iterations[key.iteration]
  local start, stop = self.from or math.mininteger, self.to or math.maxinteger
  if iteration then
    start, stop = math.max(start, iteration.start), math.min(stop, iteration.start + iteration.duration)
    part.iteration, part.index = iteration.name or "iteration", iteration.index or iteration.ordinal - 1
    local is_whole = stop - start == iteration.duration and not key.window
    part.ops = is_whole and iteration.ops or nil
    name.iteration, name.index, name.ops = part.iteration, part.index, part.ops
    name.warmup = iteration.warmup or nil
  end
  if key.window then
    local window_start = origin + key.window * self.settings.by.window
    start = math.max(start, window_start)
    stop = math.min(stop, window_start + self.settings.by.window, total.start + total.wall)
  end
  if iteration or key.window then
    part.start, part.wall = start, math.max(stop - start, 0)
    name.start, name.duration = start - origin, part.wall
  end
  part.name = name
  return part
end

---After the last event.
---@param info gcm.RecordingInfo
---@return gcm.Part[] parts the total, then the scopes by time and process
function Scoping:parts(info)
  ---@type gcm.Part
  local total = { id = 0, total = true, name = {} }
  local first, last = info.start, info.stop
  if first and last then
    local start, stop = math.max(first, self.from or first), math.min(last, self.to or last)
    if start > stop and (self.from or self.to) then
      local length = require("gcm.util.units").format(last - first, "ns")
      failure.input("%s: lasts %s, and --from and --to leave none of it", info.inputs[1].path, length)
    end
    total.start, total.wall = start, math.max(stop - start, 0)
    self:include_quiet_scopes(info, start, stop)
  end
  local keys, unplaced = scopes.list()
  if unplaced then
    recording.warn(
      "some events lack the time or pid that --by, --pid, --from or --to needs: "
        .. "they are in no scope, and a filter leaves them out"
    )
  end
  for _, pid in ipairs(self.settings.pids) do
    if not scopes.has_counted(pid) then
      local why = "%s: nothing was counted for --pid %d; --by process shows which processes there are"
      recording.warn(why:format(info.inputs[1].path, pid))
    end
  end
  table.sort(keys, function(a, b)
    if a.iteration ~= b.iteration then
      return a.iteration < b.iteration
    elseif a.window ~= b.window then
      return a.window < b.window
    end
    return (a.pid or 0) < (b.pid or 0)
  end)
  local parts = { total }
  for i, key in ipairs(keys) do
    parts[i + 1] = self:describe(key, total, info.start)
  end
  return parts
end

return Scoping
