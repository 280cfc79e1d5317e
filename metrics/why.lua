local gcm = require "gcm"
local Evidence = require "gcm.why.findings"
local causes = require "gcm.causes"
local each_pause = require "gcm.why.pauses"
local rows = require "gcm.why.rows"
local scheduler = require "gcm.scheduler"
local verdict = require "gcm.why.verdict"

return gcm.metric("why", "Why the pauses were long: the collector's work, or what held it up", function(m)
  m:needs("gc.pause")
  local sums, columns = {}, { "start:time", "pid", "duration:ns" }
  for _, part in ipairs(causes.of_pauses) do
    local function is_shown()
      local why_not = rows.lacks(m)[part.name]
      return not why_not, why_not
    end
    sums[part.name] =
      m:sum("why." .. part.name, "ns", { from = { "gc.pause", is_shown }, help = part.help or part.phrase })
    table.insert(columns, part.name .. ":ns")
  end
  table.move({ "cause", "behind", "last_to_halt" }, 1, 3, #columns + 1, columns)
  local all =
    m:table("why", { columns = columns, timeline = "pause", help = "every pause, split into its parts" })
  local top = m:param("worst", 5, "how many of the longest pauses to give evidence for")
  local worst = m:table(
    "why.worst",
    {
      columns = rows.WORST_COLUMNS,
      sort = "duration",
      top = top,
      timeline = "pause",
      help = "the evidence for the longest pauses",
    }
  )
  local evidence = Evidence.new(m)
  causes.publish(m, "why.causes", causes.of_pauses, sums.unknown)
  if m:charted() then
    require("gcm.why.surroundings")(m)
  end

  local fill, fill_brief = rows.fillers(m, sums)
  local shortcut, cause_of, pauses = {}, verdict.cause, evidence.pauses
  function shortcut.is_notable(duration)
    return worst:admits(duration)
  end
  function shortcut.report(brief)
    local duration = brief.duration
    local cause = cause_of(brief, duration)
    brief.cause = cause
    fill_brief(brief)
    all:add(brief)
    pauses:add(duration, cause, brief.runtime, false)
  end
  each_pause(m, function(explained)
    local row = fill(explained)
    local cause = cause_of(explained.parts, explained.pause.duration)
    all:add(rows.describe(row, explained, cause))
    if worst:admits(explained.pause.duration) then
      worst:add(rows.worst(explained, cause))
    end
    evidence:add(explained, cause)
  end, shortcut)

  m:finish(function()
    evidence:add_coverage(scheduler.coverage(m))
  end)
  m:conclude(function()
    for _, note in ipairs(verdict.notes(evidence, sums)) do
      m:note(note)
    end
  end)
  require("gcm.stalls.share")(m, sums.unknown)
end)
