-- Applies --by, --pid, --from and --to to a recording, and describes the scopes that result.
local failure = require "gcm.script.failure"
local recording = require "gcm.native.recording"
local scopes = require "gcm.native.scopes"

---@class gcm.Scoping
---@field settings gcm.Settings
---@field iterations? gcm.Iterations
---@field from? integer
---@field to? integer
---@field count? integer of the scopes other than the total, once that is settled
local Scoping = {}
Scoping.__index = Scoping

---@class gcm.ScopePart: gcm.Scope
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
  elseif instant.elapsed then
    return info.start + instant.elapsed
  elseif not info.to_unix then
    local advice = "give the time from its start, such as 12.5s"
    failure.input(
      "%s: does not know the time of day, so `%s` has no place in it; %s",
      info.inputs[1].path,
      instant.text,
      advice
    )
  end
  return require("gcm.script.instants").unix(instant.text, info) - info.to_unix
end

---Call this once the recording has started.
---@param settings gcm.Settings
---@param iterations? gcm.Iterations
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
  if iterations then
    iterations:start(settings.warmup or 0)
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
    scopes.include_windows((start - info.start) // by.window, (stop - 1 - info.start) // by.window)
  elseif by.iteration and not by.process and not by.window then
    scopes.include_iterations(start, stop)
  end
end

---@param place integer in the order of the scopes
---@param total gcm.ScopePart
---@param origin? integer the recording's start
---@return gcm.ScopePart
function Scoping:describe(place, total, origin)
  local id, window, iteration_place, pid, comm = scopes.key_at(place)
  local start, stop = self.from or math.mininteger, self.to or math.maxinteger
  local iteration, index, ops, warmup
  if iteration_place then
    local marked = self.iterations:at(iteration_place)
    start = math.max(start, marked.start)
    stop = math.min(stop, marked.start + marked.duration)
    local is_whole = stop - start == marked.duration and not window
    iteration, index, warmup = marked.name, marked.index, marked.warmup
    ops = is_whole and marked.ops or nil
  end
  if window then
    local window_start = origin + window * self.settings.by.window
    start = math.max(start, window_start)
    stop = math.min(stop, window_start + self.settings.by.window, total.start + total.wall)
  end
  local wall = (iteration or window) and math.max(stop - start, 0) or nil
  return {
    id = id,
    total = false,
    pid = pid,
    comm = comm,
    start = wall and start or total.start,
    wall = wall or total.wall,
    iteration = iteration,
    index = index,
    ops = ops,
    name = {
      pid = pid,
      comm = comm,
      start = wall and start - origin,
      duration = wall,
      iteration = iteration,
      index = index,
      ops = ops,
      warmup = warmup,
    },
  }
end

---Iterates over the scopes other than the total, by time and process, after Scoping:finish.
---@param total gcm.ScopePart
---@param origin? integer the recording's start
---@return function
function Scoping:each(total, origin)
  local place = 0
  return function()
    place = place + 1
    if place <= self.count then
      return place, self:describe(place, total, origin)
    end
    return nil
  end
end

---Settles which scopes there are, after the last event.
---@param info gcm.RecordingInfo
---@return gcm.ScopePart total
---@return integer count of the other scopes
function Scoping:finish(info)
  ---@type gcm.ScopePart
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
  local count, unplaced = scopes.sort()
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
  self.count = count
  return total, count
end

return Scoping
