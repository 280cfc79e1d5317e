-- Figures and phrases for the sentences of findings.
local text = require "gcm.util.text"
local units = require "gcm.util.units"

local words = { counted = text.counted }

---@param count integer
---@return string
function words.count(count)
  return units.format(count, "count")
end

---@param count integer
---@return string
function words.times(count)
  return count == 1 and "once" or text.counted(count, "time")
end

---@param bytes number
---@return string
function words.size(bytes)
  return units.format(math.floor(bytes), "bytes")
end

---@param ns number
---@return string
function words.time(ns)
  return units.format(ns, "ns")
end

---@param share number
---@return string
function words.share(share)
  return units.format(share, "ratio")
end

---" at 10:05:00.000", " between … and …", or nothing in a trace without stamps.
---@param m gcm.Metric
---@param span {first?: integer, last?: integer}
---@return string
function words.when(m, span)
  if not (span.first and span.last) then
    return ""
  elseif span.first == span.last then
    return " at " .. m:when(span.first)
  end
  return (" between %s and %s"):format(m:when(span.first), m:when(span.last))
end

---The end of a sentence about a trend. Its rate is per minute if it lasts less than half an hour.
---@param m gcm.Metric
---@param trend gcm.Trend
---@return string
function words.growth(m, trend)
  local per = trend.to - trend.from < units.PER.h / 2 and "min" or "h"
  return ("grew steadily from %s to %s%s, by %s."):format(
    words.size(trend.first),
    words.size(trend.last),
    words.when(m, { first = trend.from, last = trend.to }),
    units.format(math.floor(trend.slope * units.PER[per]), "bytes/" .. per)
  )
end

---A sentence on how long some collections stopped the program.
---@param m gcm.Metric
---@param heap gcm.Heap
---@param some gcm.Occurrences
---@return string
function words.pauses(m, heap, some)
  if heap.pause == 0 then
    return "The trace does not give the pauses."
  elseif some.count == 1 then
    return ("It stopped the program for %s."):format(words.time(some.time))
  end
  local share = heap:share(some.time)
  return ("They stopped the program for %s%s, and the longest for %s%s."):format(
    words.time(some.time),
    share >= 0.001 and (" (%s of the time)"):format(words.share(share)) or "",
    words.time(some.longest),
    some.longest_at and " at " .. m:when(some.longest_at) or ""
  )
end

---The setting that gives a heap more room.
---@param heap gcm.Heap
---@param bytes? number how much it should have
---@return string
function words.heap_flag(heap, bytes)
  local step = bytes and bytes > 2 << 30 and 1024 or 32
  local mib = bytes and math.ceil(bytes / (step << 20)) * step
  local flags = heap:pick {
    jvm = { "-Xmx", "-Xmx%dm" },
    dotnet = { "DOTNET_GCHeapHardLimit, or the container's memory", "DOTNET_GCHeapHardLimit=0x%X00000" },
    go = { "GOMEMLIMIT", "GOMEMLIMIT=%dMiB" },
    v8 = { "--max-old-space-size", "--max-old-space-size=%d" },
    { "the runtime's limit", "a limit of %d MiB" },
  }
  return mib and flags[2]:format(mib) or flags[1]
end

-- Why a rule cannot tell.
words.NO_PAUSES = "the trace does not give the pauses"
words.NO_TRIGGERS = "the trace does not say what set off its collections"

return words
