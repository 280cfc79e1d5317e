-- A recording that is still being written: gcm_follow reads on, and gcm_finish closes an interval.
--
-- The instruments' total holds one interval at a time and is then added to a running total, so
-- memory does not grow however long this goes on.
local Evaluation = require "gcm.engine.evaluation"
local FileInput = require "gcm.engine.file_input"
local collect = require "gcm.engine.collect"
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local ordering = require "gcm.result.rows"
local passes = require "gcm.engine.passes"
local recording = require "gcm.native.recording"
local render = require "gcm.result.render"
local session = require "gcm.engine.session"
local states = require "gcm.result.state"

local following = {}

-- gcm_growth
local WAITING, GROWING, ENDED = 0, 1, 2

-- A table without `top` keeps this many rows in the running total: the latest, or the first if they merge.
local ROW_LIMIT = 1000

---@class gcm.Followed
---@field evaluation gcm.Evaluation
---@field total gcm.Totals
---@field elapsed integer from the recording's start to the end of the last interval
---@field closed_at integer when that was, on the steady clock
---@field ended? boolean

---@param trace string
---@return gcm.Followed? nil while the file holds nothing that gcm knows
local function open(trace)
  local kind = trace == "-" and "other" or files.stat(trace)
  if not kind then
    return nil
  end
  local input = FileInput.new { trace }
  input.follow = true
  local evaluation, why = failure.unless_bad_input(function()
    return passes.start(input, session.settings, session.metrics())
  end)
  if evaluation then
    return { evaluation = evaluation, total = states.new().total, elapsed = 0, closed_at = recording.now() }
  elseif kind == "other" or recording.describe().inputs[1] then
    failure.input("%s", why)
  end
end

---@return gcm.Followed
local function current()
  local run = session.followed --[[@as gcm.Followed]]
  if run.evaluation ~= Evaluation.latest then
    session.followed = nil
    failure.usage("the engine has read another trace since gcm_follow; use a second engine for that")
  end
  return run
end

---@param trace string? nil: nothing more will be written
---@return integer growth
function following.read(trace)
  if not session.followed then
    session.followed = trace and open(trace)
    if not session.followed then
      return WAITING
    end
    -- A source gives up what it holds back the second time that it finds nothing new.
    session.followed.evaluation.input:read()
  end
  local run = current()
  if not trace then
    recording.stop_following()
    recording.interrupted(true) -- what ended the watch must not cut short the reading of the rest
  end
  if not run.ended and run.evaluation.input:read() ~= "idle" then
    run.ended = true
    run.evaluation:flush()
  end
  return run.ended and ENDED or GROWING
end

---An interval lasts as long as was waited, or as long as the recording has grown if that is more. It
---ends where the events that were delivered do.
---@param run gcm.Followed
---@param info gcm.RecordingInfo
---@return gcm.Part
local function close_interval(run, info)
  local now, start = math.max(info.horizon or recording.now(), run.closed_at), run.elapsed
  local covered = info.start and info.stop and math.min(info.stop, info.horizon or info.stop) - info.start
  run.elapsed, run.closed_at = math.max(start + now - run.closed_at, covered or 0), now
  local length = run.elapsed - start
  local part = { id = 0, total = true, name = { start = start, duration = length } }
  if covered then
    part.start, part.wall = info.start + start, length
  end
  return part
end

---@param total gcm.Totals
---@param totals gcm.Totals
---@param declarations gcm.Declaration[]
local function add_to_total(total, totals, declarations)
  -- What one interval could tell is known from the recording's start.
  local missing = {} ---@type table<string, gcm.Gap>
  for name, gap in pairs(totals.missing) do
    missing[name] = (total.runs == 0 or total.missing[name]) and { why = gap.why, runs = 1 } or nil
  end
  states.merge_totals(total, totals, declarations)
  total.runs, total.missing = 1, missing
  for _, declaration in ipairs(declarations) do
    local rows = total.data[declaration.name]
    if declaration.merge and #rows > ROW_LIMIT then
      ordering.keep_top(rows, declaration)
      total.data[declaration.name] = table.move(rows, 1, ROW_LIMIT, 1, {})
    elseif
      declaration.kind == "table"
      and not (declaration.top or declaration.thinned)
      and #rows > ROW_LIMIT
    then
      total.data[declaration.name] = table.move(rows, #rows - ROW_LIMIT + 1, #rows, 1, {})
    end
  end
end

---The total so far, and the interval since the last call.
---@return gcm.State
function following.state()
  local run = current()
  local evaluation, info = run.evaluation, recording.describe()
  local part = close_interval(run, info)
  collect.finish(evaluation, part)
  local totals = collect.totals(evaluation, part, collect.absent(evaluation), info.start)
  local interval = render(totals, evaluation.declarations, part.name, evaluation.notes[0])
  add_to_total(run.total, totals, evaluation.declarations)
  collect.derive(evaluation, run.total)
  evaluation.notes[0], evaluation.missing[0] = {}, nil
  for _, instrument in pairs(evaluation.instruments) do
    instrument:release()
  end

  local state = collect.outline(evaluation, info)
  state.total, state.runs[1].results = run.total, { render(run.total, state.instruments, {}), interval }
  if run.ended then
    session.followed = nil
    recording.close()
  end
  return state
end

return following
