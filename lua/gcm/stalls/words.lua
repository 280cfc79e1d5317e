-- A stall as a row of the table `stalls`, and as a sentence.
local Threads = require "gcm.stalls.threads"
local causes = require "gcm.causes"
local gcm = require "gcm"
local grouping = require "gcm.stalls.grouping"
local waits = require "gcm.why.waits"

local words = {}

local SHOWN_FRAMES, QUOTED_FRAMES = 48, 5

---A frame that repeats, as an interpreter's does, is given once.
---@param frames string[]
---@param first integer
---@param most integer
---@return string?
local function joined(frames, first, most)
  local names = {}
  for index = first, #frames do
    if #names < most and frames[index] ~= names[#names] then
      table.insert(names, frames[index])
    end
  end
  return names[2] and table.concat(names, " < ")
end

---@param name string?
---@return string
local function quoted(name)
  return name and ("`%s`"):format(name) or "a thread"
end

---The chain from the victim to the culprit. Waiters of the victim's own pool only passed a lock on.
---@param symptom gcm.stalls.Symptom
---@param threads gcm.stalls.Threads
---@return string?
local function chain(symptom, threads)
  local via = symptom.part and symptom.part.via or { symptom } ---@type gcm.stalls.Thread[]
  local first, names = via[1], {}
  for index, thread in ipairs(via) do
    local is_peer = thread.pid == first.pid and Threads.pool(thread.comm) == Threads.pool(first.comm)
    if index == 1 or index == #via or not is_peer then
      table.insert(names, threads:name(thread) or thread.tid and tostring(thread.tid))
    end
  end
  return names[1] and table.concat(names, " > ")
end

---@param stall gcm.stalls.Stall
---@param threads gcm.stalls.Threads
---@return gcm.stalls.Thread?
---@return string? name
local function culprit_of(stall, threads)
  local symptom = stall.symptom
  local culprit = symptom.culprit or symptom.cause == "unknown" and stall.owner or nil
  if symptom.cause == "stopped" and symptom.pid and (not culprit or grouping.is_own_fault(symptom)) then
    -- All threads stop together, so the main one stands for them.
    local main = { tid = symptom.pid, pid = symptom.pid }
    culprit = threads:name(main) and main or culprit
  end
  if culprit and stall.owner and stall.owner.tid == (culprit.local_tid or culprit.tid) then
    return culprit, stall.owner.comm or threads:name(culprit)
  end
  return culprit, culprit and threads:name(culprit)
end

---What the culprit was doing, as it follows "was".
---@param symptom gcm.stalls.Symptom
---@param wait gcm.why.KernelWait
---@param behind string?
---@return string
local function activity(symptom, wait, behind)
  local cause = symptom.cause
  if cause == "io" then
    return waits.phrase(wait)
  elseif cause == "sleeping" and wait.call == "recv" then
    return "waiting for data on a socket"
  elseif cause == "sleeping" and wait.call then
    return "sleeping in " .. wait.call
  elseif behind then
    return "waiting for a CPU behind " .. quoted(behind)
  end
  local phrase = causes.named[cause].phrase
  return symptom.operation and ("%s (%s)"):format(phrase, symptom.operation) or phrase
end

---@param stall gcm.stalls.Stall
---@param name string? of the symptom's thread
---@return string subject
---@return string verb "was" or "were"
local function subject(stall, name)
  local symptom, count, kind = stall.symptom, stall.victims, stall.victim_kind
  if symptom.kind == "stop" or symptom.kind == "stopped" then
    local also = kind == "request" and (", with %d request%s,"):format(count, count == 1 and "" or "s")
    return "the process" .. (also or ""), "was"
  elseif count and count > 1 then
    return ("%d %ss"):format(count, kind == "mark" and "marked span" or kind), "were"
  elseif symptom.kind == "mark" then
    return quoted(symptom.name), "was"
  elseif symptom.kind == "request" and symptom.name ~= "request" then
    return "the request " .. quoted(symptom.name), "was"
  end
  return kind == "request" and "a request" or quoted(name), "was"
end

local UNEXPLAINED = {
  interleaved = "; its thread served others meanwhile, so it waited in the program or for another service",
  moved = "; it moved between threads, as goroutines do, so the kernel cannot tell what it waited for",
}

---Why most of a symptom's time is unknown, or else the greatest part of it that is known.
---@param symptom gcm.stalls.Symptom
---@return string
local function unexplained(symptom)
  local reason = UNEXPLAINED[symptom.sharing or symptom.overtaken and "interleaved"]
  if reason then
    return reason
  end
  local known, most = nil, symptom.duration // 10
  for _, cause in ipairs(causes.of_stalls) do
    local time = symptom.times[cause.name] or 0
    if cause.name ~= "unknown" and time > most then
      known, most = cause, time
    end
  end
  if known then
    return ("; %s of it was spent %s, and the trace cannot explain the rest"):format(
      gcm.format(most, "ns"),
      known.phrase
    )
  end
  return ", and the trace cannot tell why"
end

---@param stall gcm.stalls.Stall
---@param row table
---@param doing string
---@param name string? of the symptom's thread
---@return string
local function sentence(stall, row, doing, name)
  local symptom = stall.symptom
  local who, was = subject(stall, name)
  local lock = stall.lock and ("a lock (%s)"):format(stall.lock)
  if symptom.is_halting then
    return ("%s waited for %s to reach a safepoint"):format(who, quoted(row.culprit))
  elseif symptom.cause == "unknown" and lock then
    local owner = row.culprit and quoted(row.culprit) or row.culprit_tid and "thread " .. row.culprit_tid
    return ("%s waited for %s%s"):format(who, lock, owner and ", last held by " .. owner or "")
  elseif symptom.cause == "unknown" and symptom.was_asleep then
    return ("%s %s asleep, and without wakeups the trace cannot tell what for"):format(who, was)
  elseif symptom.cause == "unknown" then
    return ("%s %s slow%s"):format(who, was, unexplained(symptom))
  elseif symptom.stop or not symptom.part or symptom.kind == "stopped" or symptom.culprit ~= symptom.part then
    return ("%s %s %s"):format(who, was, doing)
  end
  local culprit = quoted(row.culprit)
  if symptom.culprit.pid ~= symptom.part.via[1].pid and symptom.culprit.pid then
    culprit = ("%s (pid %d)"):format(culprit, symptom.culprit.pid)
  elseif row.culprit == name and not grouping.is_own_fault(symptom) then
    culprit = ("%s (thread %d)"):format(culprit, row.culprit_tid)
  end
  if not grouping.is_own_fault(symptom) then
    return ("%s waited for %s%s, which was %s"):format(
      who,
      lock and lock .. " held by " or "",
      culprit,
      doing
    )
  elseif stall.victim_kind == "thread" then
    return ("%s %s %s"):format(who, was, doing)
  end
  return ("%s waited while %s was %s"):format(who, culprit, doing)
end

---@return string[]
function words.columns()
  local columns = {
    "start:time",
    "duration:ns",
    "pid",
    "tid",
    "name",
    "victims:count",
    "cause",
    "culprit",
    "culprit_tid",
    "via",
    "doing",
    "lock",
    "behind",
  }
  for _, cause in ipairs(causes.of_stalls) do
    table.insert(columns, cause.name .. ":ns")
  end
  table.insert(columns, "summary")
  table.insert(columns, "stack")
  return columns
end

---@param stall gcm.stalls.Stall
---@param threads gcm.stalls.Threads
---@param lacks table<string, string> the causes that the recording cannot tell, whose zero is no measurement
---@return table
function words.row(stall, threads, lacks)
  local symptom = stall.symptom
  local row = { start = symptom.start, duration = symptom.duration, pid = symptom.pid, tid = symptom.tid }
  for _, cause in ipairs(causes.of_stalls) do
    local time = symptom.times[cause.name] or 0
    if time > 0 or not lacks[cause.name] then
      row[cause.name] = time
    end
  end
  row.name, row.cause = symptom.name, symptom.cause
  row.victims = stall.victims
  row.via = chain(symptom, threads)
  row.lock = stall.lock
  local behind = (stall.hindered or symptom).behind
  row.behind = behind and threads:name(behind)
  local culprit, name = culprit_of(stall, threads)
  row.culprit, row.culprit_tid = name, culprit and culprit.tid

  local part = not symptom.stop and symptom.part or {}
  local frames = part.stack and part.stack:frames() or {}
  local wait =
    waits.describe(part.state ~= "running" and part.state ~= "runnable" and frames or {}, part.call)
  row.doing = symptom.operation or (part.state == "io" or part.state == "sleeping") and wait.call or nil
  row.stack = joined(frames, waits.first_of_note(frames), SHOWN_FRAMES)
  local code = joined(frames, waits.first_of_program(frames), QUOTED_FRAMES)
  stall.code = part.state ~= "runnable" and code or nil
  row.summary = sentence(
    stall,
    row,
    activity(symptom, wait, not stall.hindered and row.behind or nil),
    threads:name(symptom)
  )
  local share = symptom.times[symptom.cause] or 0
  if share < 0.75 * symptom.duration and symptom.cause ~= "unknown" then
    row.summary = ("%s for %s of it"):format(row.summary, gcm.format(share, "ns"))
  end
  if stall.hindered then
    local phrase = causes.named[stall.hindered.hindrance].phrase
    local neighbour = row.behind and " behind " .. quoted(row.behind) or ""
    row.summary = ("%s; the runtime's own threads were mostly %s%s"):format(row.summary, phrase, neighbour)
  end
  if symptom.open then
    row.summary = row.summary .. ", until the trace ended"
  end
  return row
end

return words
