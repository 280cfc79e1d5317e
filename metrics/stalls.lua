local gcm = require "gcm"
local Findings = require "gcm.stalls.findings"
local causes = require "gcm.causes"
local coverage = require "gcm.stalls.coverage"
local stalls = require "gcm.stalls"
local words = require "gcm.stalls.words"

return gcm.metric("stalls", "When the program had work to do and did not get on with it, and why", function(m)
  local options = {
    over = m:param("over", 50000000, "the least duration of a stall"),
    background = m:param("background", false, "also count long waits of threads that nobody waits for"),
    locks = true,
  }
  m:needs(function()
    local why = coverage.lacks_all(m)
    return not why, why
  end)
  local lengths = m:histogram("stall", "ns", { help = "each counts once, however many waited" })
  local sums = {}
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
  }
  for _, cause in ipairs(causes.of_stalls) do
    sums[cause.name] = m:sum("stall." .. cause.name, "ns", { help = cause.phrase })
    table.insert(columns, cause.name .. ":ns")
  end
  table.move({ "doing", "lock", "behind", "stack", "summary" }, 1, 5, #columns + 1, columns)
  local rows = m:table("stalls", { columns = columns, sort = "duration", top = 1000 })
  local findings = Findings.new(m)
  causes.publish(m, "stalls.causes", causes.of_stalls)

  local finder
  finder = stalls.follow(m, options, function(stall)
    local symptom = stall.symptom
    m:at { time = symptom.start, pid = symptom.pid, tid = symptom.tid }
    lengths:add(symptom.duration)
    for cause, time in pairs(symptom.times) do
      sums[cause]:add(time > 0 and time or nil)
    end
    local row = rows:admits(symptom.duration) and words.row(stall, finder.threads) or nil
    if row then
      local lacks = coverage.lacks(m)
      for cause in pairs(sums) do
        row[cause] = (symptom.times[cause] or 0) > 0 and symptom.times[cause] or not lacks[cause] and 0 or nil
      end
      rows:add(row)
    end
    findings:add(stall, row)
  end)

  m:finish(function(scope)
    local nothing, lacks = coverage.lacks_all(m), coverage.lacks(m)
    for cause, sum in pairs(sums) do
      if (nothing or lacks[cause]) and not sum:value() then
        m:missing("stall." .. cause, nothing or lacks[cause])
      else
        sum:add(0)
      end
    end
    if nothing then
      m:missing("stall", nothing)
      m:missing("stalls", nothing)
      return
    end
    findings:finish()
    if scope.total then
      if not lengths:value() then
        m:note(("No stall of %s or more was found."):format(gcm.format(options.over, "ns")))
      end
      local note = coverage.note(m)
      if note then
        m:note(note)
      end
    end
  end)
end)
