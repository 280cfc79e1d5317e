-- A recording that is still being written: gcm_follow reads on, and gcm_finish closes an interval.
--
-- The instruments hold one interval at a time, which is then added to a running total. What grows
-- all the same, such as the list of threads, is shed when another recording takes over.
local Evaluation = require "gcm.engine.evaluation"
local FileInput = require "gcm.engine.file_input"
local cells = require "gcm.result.cells"
local collect = require "gcm.engine.collect"
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local ordering = require "gcm.result.rows"
local passes = require "gcm.engine.passes"
local recording = require "gcm.native.recording"
local render = require "gcm.result.render"
local session = require "gcm.engine.session"
local states = require "gcm.result.state"
local tables = require "gcm.util.tables"

local following = {}

-- gcm_growth
local WAITING, GROWING, ENDED = 0, 1, 2

-- A table without `top` keeps this many rows in the running total: the latest, or the first if they merge.
local ROW_LIMIT = 1000
-- An instrument with keys, such as threads that come and go, keeps at least this many of them.
local CELL_LIMIT = 5000

---@class gcm.Followed
---@field trace string
---@field evaluation gcm.Evaluation
---@field total gcm.Totals
---@field interval gcm.Totals what earlier evaluations have added to the open interval
---@field notes string[] of the open interval
---@field origin? integer the start of the first recording
---@field began? integer the open interval's start, from that origin
---@field elapsed integer from the origin to where the instruments were last emptied
---@field closed_at integer when that was, on the steady clock
---@field earlier table<string, gcm.InputCounts> by file name, what to add to this evaluation's counts
---@field inputs gcm.Input[] when the instruments were last emptied
---@field has_read? boolean since then
---@field ended? boolean

---@alias gcm.InputCounts {events: integer, lost: integer}

-- The last recording that ended, for the setting `continued`.
local previous ---@type gcm.Followed?

---@param trace string
---@return gcm.Evaluation? nil while the file holds nothing that gcm knows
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
  if not evaluation and (kind == "other" or recording.describe().inputs[1]) then
    failure.input("%s", why)
  end
  return evaluation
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

---A stretch lasts as long as was waited, or as long as the recording has grown if that is more. It
---ends where the events that were delivered do.
---@param run gcm.Followed
---@param info gcm.RecordingInfo
---@return gcm.ScopePart
local function close_stretch(run, info)
  run.origin = run.origin or info.start
  local start, now = run.elapsed, math.max(info.horizon or recording.now(), run.closed_at)
  local covered = run.origin and info.stop and math.min(info.stop, info.horizon or info.stop) - run.origin
  run.elapsed = math.max(start + now - run.closed_at, covered or 0)
  run.closed_at = now
  local length = run.elapsed - start
  local part = { id = 0, total = true, name = { start = start, duration = length } }
  if covered then
    part.start, part.wall = run.origin + start, length
  end
  return part
end

---Adds a later stretch of the same run. A value is missing only if no stretch could tell it.
---@param sum gcm.Totals
---@param later gcm.Totals
---@param declarations gcm.Declaration[]
local function add_stretch(sum, later, declarations)
  local missing = {} ---@type table<string, gcm.Gap>
  for name, gap in pairs(later.missing) do
    if sum.runs == 0 or sum.missing[name] then
      missing[name] = { why = gap.why, runs = 1 }
    end
  end
  states.merge_totals(sum, later, declarations)
  sum.runs = 1
  sum.missing = missing
end

---Keeps the greatest cells. The others still count, in one cell without keys; stacks have no total.
---@param list gcm.Cell[]
---@param kind string
---@return gcm.Cell[]
local function greatest_cells(list, kind)
  table.sort(list, function(a, b)
    return a.total > b.total
  end)
  local kept = table.move(list, 1, CELL_LIMIT, 1, {})
  if kind == "stacks" then
    return kept
  end
  return cells.merge(kept, { cells.fold(table.move(list, CELL_LIMIT + 1, #list, 1, {})) })
end

---@param total gcm.Totals
---@param declarations gcm.Declaration[]
local function limit_rows(total, declarations)
  for _, declaration in ipairs(declarations) do
    local rows = total.data[declaration.name]
    local is_unbounded = declaration.kind == "table" and not (declaration.top or declaration.thinned)
    if declaration.kind ~= "table" and #rows > 2 * CELL_LIMIT then
      total.data[declaration.name] = greatest_cells(rows, declaration.kind)
    elseif declaration.merge and #rows > ROW_LIMIT then
      ordering.keep_top(rows, declaration)
      total.data[declaration.name] = table.move(rows, 1, ROW_LIMIT, 1, {})
    elseif is_unbounded and #rows > ROW_LIMIT then
      total.data[declaration.name] = table.move(rows, #rows - ROW_LIMIT + 1, #rows, 1, {})
    end
  end
end

---@param evaluation gcm.Evaluation
local function empty_instruments(evaluation)
  evaluation.notes[0] = {}
  evaluation.missing[0] = nil
  for _, instrument in pairs(evaluation.instruments) do
    instrument:release()
  end
end

---@param input gcm.Input
---@return string
local function file_name(input)
  return input.path:match("[^/]*$")
end

---Moves what the instruments hold to the open interval.
---@param run gcm.Followed
---@return gcm.State outline
local function collect_stretch(run)
  local evaluation, info = run.evaluation, recording.describe()
  local part = close_stretch(run, info)
  run.began = run.began or part.name.start
  collect.finish(evaluation, part)
  local totals = collect.totals(evaluation, part, collect.absent(evaluation), run.origin)
  add_stretch(run.interval, totals, evaluation.declarations)
  for _, note in ipairs(evaluation.notes[0] or {}) do
    if not tables.find(run.notes, note) then
      table.insert(run.notes, note)
    end
  end
  empty_instruments(evaluation)
  run.has_read = false

  info.start = run.origin
  local state = collect.outline(evaluation, info)
  for _, input in ipairs(state.inputs) do
    local earlier = run.earlier[file_name(input)] or { events = 0, lost = 0 }
    input.events = input.events + earlier.events
    input.lost = input.lost + earlier.lost
  end
  run.inputs = state.inputs
  return state
end

---Lets the new evaluation see what has been counted already, so that it knows what is under way.
---@param run gcm.Followed
local function catch_up(run)
  local evaluation = run.evaluation
  recording.run(nil, run.closed_at)
  recording.run(nil, run.closed_at)
  collect.finish(evaluation, { id = 0, total = true, name = {} })
  empty_instruments(evaluation)
end

---Makes another recording the one that is read.
---@param run gcm.Followed
---@param evaluation gcm.Evaluation
---@param trace string
local function take_over(run, evaluation, trace)
  run.evaluation = evaluation
  run.trace = trace
  run.earlier = {}
  for _, input in ipairs(run.inputs) do
    run.earlier[file_name(input)] = { events = input.events, lost = input.lost }
  end
  if run.ended then
    -- The time in which nothing was recorded is no part of any interval.
    run.ended = nil
    run.closed_at = recording.describe().start or recording.now()
    run.elapsed = math.max(run.elapsed, run.closed_at - (run.origin or run.closed_at))
    return
  end
  catch_up(run)
  for _, input in ipairs(recording.describe().inputs) do
    local earlier = run.earlier[file_name(input)] or { events = input.events, lost = input.lost }
    run.earlier[file_name(input)] =
      { events = earlier.events - input.events, lost = earlier.lost - input.lost }
  end
end

---@param trace string
---@return gcm.Followed? nil while the trace holds nothing that gcm knows
local function start(trace)
  local evaluation = open(trace)
  if not evaluation then
    return nil
  end
  local run = session.settings.continued and previous
  previous = nil
  if run then
    take_over(run, evaluation, trace)
  else
    local has_start = session.settings.continued and recording.describe().start
    run = {
      trace = trace,
      evaluation = evaluation,
      total = states.new().total,
      interval = states.new().total,
      notes = {},
      elapsed = 0,
      closed_at = has_start or recording.now(),
      earlier = {},
      inputs = {},
    }
  end
  -- A source gives up what it holds back the second time that it finds nothing new.
  evaluation.input:read()
  return run
end

---@param trace string? nil: nothing more will be written
---@return integer growth
function following.read(trace)
  if not trace or session.settings.continued then
    recording.interrupted(true) -- what ends the watch must not cut short the reading of the rest
  end
  if trace and session.settings.continued and session.followed and trace ~= current().trace then
    if session.followed.has_read then
      collect_stretch(session.followed)
    end
    previous, session.followed = session.followed, nil
  end
  session.followed = session.followed or trace and start(trace)
  if not session.followed then
    return WAITING
  end
  local run = current()
  if not trace then
    recording.stop_following()
  end
  run.has_read = true
  local outcome = not run.ended and run.evaluation.input:read()
  if outcome and outcome ~= "idle" then
    run.ended = true
    run.evaluation:flush()
  end
  return run.ended and ENDED or GROWING
end

---The total so far, and the interval since the last call.
---@return gcm.State
function following.state()
  local run = current()
  local state = collect_stretch(run)
  local name = { start = run.began, duration = run.elapsed - run.began }
  collect.derive(run.evaluation, run.interval, tables.copy(run.interval.missing))
  local interval = render(run.interval, state.instruments, name, run.notes)
  add_stretch(run.total, run.interval, state.instruments)
  collect.derive(run.evaluation, run.total)
  limit_rows(run.total, state.instruments)
  run.interval = states.new().total
  run.notes = {}
  run.began = nil

  state.total = run.total
  state.is_followed = true
  state.runs[1].results = { render(run.total, state.instruments, {}), interval }
  if run.ended then
    previous = session.settings.continued and run or nil
    session.followed = nil
    recording.close()
  end
  return state
end

return following
