-- The table `stalls.threads`: what the threads of a stall's chain did while it lasted.
local lanes = require "gcm.why.lanes"
local scheduler = require "gcm.scheduler"

---@alias gcm.stalls.Link {thread: gcm.stalls.Thread, stretches: any[][], times: table<string, integer>}

---@class gcm.stalls.Chart
---@field package m gcm.Metric
---@field package rows gcm.Table
---@field package longest integer[] of the symptoms that have lanes
---@field package drawn table<gcm.stalls.Symptom, gcm.stalls.Link[]>
---@field package last? gcm.stalls.Symptom that got lanes
local Chart = {}
Chart.__index = Chart

local STALLS = 40
-- Several symptoms of one stall may get lanes.
local SYMPTOMS = 5 * STALLS

---@param m gcm.Metric
---@return gcm.stalls.Chart
function Chart.new(m)
  local rows = m:table("stalls.threads", {
    columns = { "start:time", "duration:ns", "margin:ns", "lanes:table" },
    sort = "duration",
    top = STALLS,
    timeline = "stall",
    help = "the states of the threads from a victim to the culprit, for charts",
  })
  local drawn = setmetatable({}, { __mode = "k" })
  return setmetatable({ m = m, rows = rows, longest = {}, drawn = drawn }, Chart)
end

---@param symptom gcm.stalls.Symptom
---@return gcm.stalls.Thread[]
local function chain_of(symptom)
  return symptom.part and symptom.part.via or { symptom.cpu and symptom or nil }
end

---The victims of one stall end one after the other, and look alike.
---@param symptom gcm.stalls.Symptom
---@param last gcm.stalls.Symptom
---@return boolean
local function is_like(symptom, last)
  return last.cause == symptom.cause
    and last.kind == symptom.kind
    and last.start + last.duration > symptom.start
    and (#chain_of(symptom) == 1 or #chain_of(last) > 1)
    and (symptom.cause == "stopped" or (last.culprit or last).tid == (symptom.culprit or symptom).tid)
end

---@package
---@param thread gcm.stalls.Thread
---@param symptom gcm.stalls.Symptom
---@return gcm.stalls.Link
function Chart:read_thread(thread, symptom)
  local stretches, times = {}, {}
  local tids = { thread.local_tid or thread.tid }
  for place, state in ipairs(self.m:states(tids, symptom.start, symptom.start + symptom.duration)) do
    stretches[place] = { state.start, state.duration, state.state }
    times[state.state] = (times[state.state] or 0) + state.duration
  end
  return { thread = thread, stretches = lanes.coarsen(stretches, symptom.duration), times = times }
end

---Reads the states while the history holds them. Of symptoms that are alike, the longest keeps them.
---@param symptom gcm.stalls.Symptom
function Chart:read(symptom)
  local chain, last = chain_of(symptom), self.last
  if not chain[1] then
    return
  elseif last and is_like(symptom, last) then
    if symptom.duration <= last.duration then
      return
    elseif symptom.start <= last.start then
      self.drawn[last] = nil
    end
  elseif not lanes.is_among_longest(self.longest, symptom.duration, SYMPTOMS) then
    return
  end
  self.last = symptom
  local links = {}
  for index, thread in ipairs(chain) do
    links[index] = self:read_thread(thread, symptom)
  end
  self.drawn[symptom] = links
end

---@param stall gcm.stalls.Stall
---@param threads gcm.stalls.Threads
function Chart:add(stall, threads)
  local start, duration = stall.symptom.start, stall.symptom.duration
  local chain = self.drawn[stall.symptom]
  for _, symptom in ipairs(stall.symptoms) do
    local other = self.drawn[symptom]
    if other and (not chain or #chain == 1 and #other > 1) then
      chain = other
    end
  end
  if not chain then
    return
  end
  local list = {}
  for index, link in ipairs(chain) do
    local stretches = {}
    for _, stretch in ipairs(link.stretches) do
      local from, to = math.max(stretch[1], start), math.min(stretch[1] + stretch[2], start + duration)
      if to > from then
        table.insert(stretches, { from - start, to - from, stretch[3] })
      end
    end
    local role = index == #chain and "culprit" or index == 1 and "victim" or "chain"
    local label = scheduler.label(threads:name(link.thread), link.thread.tid)
    list[index] = { thread = label, role = role, stretches = stretches, times = link.times }
  end
  self.rows:add { start = start, duration = duration, margin = 0, lanes = list }
end

return Chart
