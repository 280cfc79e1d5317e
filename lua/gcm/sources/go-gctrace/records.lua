-- Reads the cycles of a gctrace log, also from lines that the program's own output has torn.
local memo = require "gcm.util.memo"
local runs = require "gcm.sources.go-gctrace.runs"
local series = require "gcm.util.series"

local MS, MIB = 1000000, 1 << 20
-- How many lines of other output may lie between the parts of a torn line.
local PATIENCE = 200
local LENGTH_LIMIT = 512

local FATAL = "fatal error: "
local CYCLE = "^gc (%d+) @([%d.,]+)s %d+%%[%a ()]*: ([%d.,]+)%+([%d.,+]+)%+([%d.,]+) ms clock, "
  .. "([%d.,]+)[%d.,+]-%+([%d.,]+)/([%d.,]+)/([%d.,]+)%+([%d.,]+) ms cpu, "
  .. "(%d+)%->(%d+)%->(%d+) MB, (%d+) MB goal,[%w ,]- (%d+) P(.*)"
-- What CYCLE captures, in order: name, unit and scale.
local FIGURES = {
  { "number", "id", 1 },
  { "start", "time", 1000 * MS },
  { "sweep_termination", "ns", MS },
  { "mark", "ns", MS },
  { "mark_termination", "ns", MS },
  { "sweep_termination_cpu", "ns", MS },
  { "assist_cpu", "ns", MS },
  { "background_cpu", "ns", MS },
  { "idle_cpu", "ns", MS },
  { "mark_termination_cpu", "ns", MS },
  { "heap_start", "bytes", MIB },
  { "heap_end", "bytes", MIB },
  { "heap_live", "bytes", MIB },
  -- With GOGC=off the goal is near 2^63 or 2^64, which means that there is none.
  { "heap_goal", "bytes", MIB, optional = true },
  { "procs", "count", 1 },
}
-- Keeps sums of the figures far from overflow.
local FIGURE_LIMIT = 1 << 58

local FIELDS = { duration = "ns", forced = "boolean", run = "id", series = "text" }
for _, figure in ipairs(FIGURES) do
  FIELDS[figure[1]] = figure[2]
end

---Go 1.5 printed the concurrent part as three terms.
---@param s gcm.Source
---@param terms string
---@param scale integer
---@return integer?
local function sum(s, terms, scale)
  local first, rest = terms:match("^(.-)%+(.*)")
  local value, others = s:number(first or terms, scale), 0 ---@type integer?, integer?
  if rest then
    others = #rest < 64 and sum(s, rest, scale) or nil
  end
  return value and others and value < FIGURE_LIMIT and value + others or nil
end

---@param s gcm.Source
---@param line string
---@param at integer
---@return table?
local function parse(s, line, at)
  local captures = { line:sub(at, at + LENGTH_LIMIT):match(CYCLE) }
  local ending = captures[#FIGURES + 1]
  -- A logger that passes the line on may put it in quotes.
  ending = ending and ending:match('^[^"]*')
  local forced = ending and ending:find("^ %(forced%)%s*$") ~= nil
  if not (forced or ending and ending:find("^%s*$")) then
    return nil
  end
  local cycle = { forced = forced } ---@type table<string, any>
  for index, figure in ipairs(FIGURES) do
    cycle[figure[1]] = sum(s, captures[index], figure[3])
    if not (cycle[figure[1]] or figure.optional) then
      return nil
    end
  end
  cycle.duration = cycle.sweep_termination + cycle.mark + cycle.mark_termination
  return cycle
end

---A stop's CPU figure is its length times a number of processors, which exposes foreign digits
---that ran into either.
---@param cycle table
---@return boolean
local function is_consistent(cycle)
  for _, stop in ipairs { "sweep_termination", "mark_termination" } do
    local wall, cpu = cycle[stop], cycle[stop .. "_cpu"]
    if cpu < wall or cpu > (wall * 1.1 + 1000) * cycle.procs then
      return false
    end
  end
  return true
end

---Puts cycles on one clock, and accounts for those that the log lacks.
---@param s gcm.Source
---@return fun(cycle: table) publish
---@return fun(line: integer) give_up
local function account(s)
  local emit = s:event("go.gctrace", FIELDS)
  local emit_oom = s:event("go.oom", { run = "id", message = "text" }, { auxiliary = true })
  local processes = runs.new()
  local now = 0
  local unreadable = 0
  s:on(FATAL, function(line, at)
    if processes.latest and line:find("out of memory", at, true) then
      emit_oom { time = now, run = processes.latest.index, message = line:sub(at + #FATAL) }
    end
  end, "go.oom")
  local function publish(cycle)
    local run, skipped = processes:place(cycle.number, cycle.start, now)
    if skipped > unreadable then
      s:lost(skipped - unreadable)
    end
    if cycle.number == 1 then
      s:cover(run.offset)
    end
    if run.index == 2 and processes.count == 2 then
      s:warn("the log holds several Go processes; each is timed from where it first appears")
    end
    cycle.run = run.index
    cycle.series = series.of(run)
    cycle.start = cycle.start + run.offset
    now = math.max(now, cycle.start + cycle.duration)
    unreadable = 0
    cycle.time = now
    emit(cycle)
  end
  return publish, function(line)
    unreadable = unreadable + 1
    s:unreadable(line)
  end
end

---@param s gcm.Source
return function(s)
  local publish, give_up = account(s)
  ---@type {parts: gcm.TornLine, line: integer, sure: boolean, waited: integer}?
  local pending
  local restored_lines = memo(function()
    return {}
  end)

  ---@param restored string?
  local function settle(restored)
    if not pending then
      return
    end
    restored = restored or pending.parts:without_ending()
    local cycle = restored and parse(s, restored, 1)
    if cycle and is_consistent(cycle) then
      -- The engine finds repeated lines by their stamps, which a torn one may lack.
      local seen = restored_lines[restored]
      if not seen.before then
        publish(cycle)
      end
      seen.before = true
    elseif pending.sure or restored then
      give_up(pending.line)
    end
    pending = nil
  end

  s:clock { advice = "a gctrace log has no clock to join on: record with `gcm record -- COMMAND`" }
  s:on(function(line)
    local at = line:find("gc %d+ @")
    local cycle = at and parse(s, line, at)
    if cycle then
      settle()
      return publish(cycle)
    end
    if at or line:find("^gc ") and not (pending and pending.sure) then
      settle()
      pending = {
        parts = require("gcm.sources.go-gctrace.torn").new(),
        line = s:line(),
        sure = at ~= nil,
        waited = 0,
      }
    end
    if pending then
      local restored = pending.parts:add(line:sub(at or 1))
      pending.waited = pending.waited + 1
      if restored or pending.waited > PATIENCE then
        settle(restored)
      else
        s:more()
      end
    end
  end)
  s:finish(settle)
end
