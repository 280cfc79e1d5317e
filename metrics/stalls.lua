local gcm = require "gcm"
local Findings = require "gcm.stalls.findings"
local causes = require "gcm.causes"
local coverage = require "gcm.stalls.coverage"
local stalls = require "gcm.stalls"
local words = require "gcm.stalls.words"

return gcm.metric("stalls", "When the program had work to do and did not get on with it, and why", function(m)
  m:needs(coverage.shows_any)
  local lengths = m:histogram("stall", "ns", { help = "each counts once, however many waited" })
  local sums = {}
  for _, cause in ipairs(causes.of_stalls) do
    sums[cause.name] =
      m:sum("stall." .. cause.name, "ns", { from = coverage.shows(cause.name), help = cause.phrase })
  end
  local rows = m:table("stalls", {
    columns = words.columns(),
    sort = "duration",
    top = m:charted() and 4000 or 1000,
    timeline = "stall",
    help = "the longest first",
  })
  causes.publish(m, "stalls.causes", causes.of_stalls, lengths)
  local over = m:param("over", stalls.OVER, "the least duration of a stall")
  local findings = Findings.new(m, over)
  local chart = m:charted() and require("gcm.stalls.chart").new(m) or nil
  local at = m:param("at", "", "only the stalls at this time, such as 11:28:50")
  local moment = at ~= "" and require("gcm.stalls.moment").follow(m, at) or nil

  local options = {
    over = over,
    background = m:param("background", false, "also count long waits of threads that nobody waits for"),
    explained = chart and function(symptom)
      chart:read(symptom)
    end,
    left_out = function(...)
      findings:leave_out(...)
    end,
  }
  local lacks, least, threads
  local function make_row(stall)
    lacks = lacks or coverage.lacks(m)
    return words.row(stall, threads, lacks)
  end
  local add_pause, in_gc = Findings.add_pause, sums.gc
  function options.count_pause(duration)
    local is_counted = not moment and least and duration < least and add_pause(findings, duration)
    if is_counted then
      lengths:add(duration)
      in_gc:add(duration)
    end
    return is_counted
  end
  threads = stalls.follow(m, options, function(stall)
    if moment and not moment:has(stall) then
      return
    end
    local symptom = stall.symptom
    lengths:add(symptom.duration)
    for cause, time in pairs(symptom.times) do
      sums[cause]:add(time)
    end
    local is_admitted = false
    if not least or symptom.duration >= least then
      is_admitted, least = rows:admits(symptom.duration)
    end
    local row = is_admitted and make_row(stall) or nil
    if row then
      rows:add(row)
    end
    findings:add(stall, row, make_row)
    if chart then
      chart:add(stall, threads)
    end
  end)

  m:finish(function(scope)
    least = nil -- Each interval of `gcm watch` has its own longest stalls.
    local found = findings:finish(moment and at)
    if scope.total and moment then
      moment:tell(threads, found)
    elseif scope.total and coverage.shows_any(m) then
      findings:note_limits(found, over, scope.wall)
    end
  end)
end)
