-- Takes Go's gctrace lines out of a stream of standard error, and sorts them by process.

---One start of a Go runtime.
---@class gcm.GctraceRun
---@field cycle integer the latest
---@field origin integer when the runtime started, at the latest
---@field spread? integer how much later the second best estimate of that is
---@field [string] any

---@class gcm.Gctrace
---@field private keep fun(run: gcm.GctraceRun, text: string)
---@field private show fun(text: string)
---@field private show_all boolean
---@field private runs gcm.GctraceRun[]
---@field private held string the start of a line that may be gctrace's
---@field private torn? {run: gcm.GctraceRun, lines: integer}
local Gctrace = {}
Gctrace.__index = Gctrace

local START = "gc (%d+) @([%d.]+)s"
local WHOLE = "^"
  .. START
  .. " %d+%%[%l ()]*: ([%d.]+)%+([%d.]+)%+([%d.]+) ms clock, [%d.+/]+ ms cpu, [%w ,>-]+ P"
-- Comes before the cycle that an idle program runs every two minutes.
local PERIODIC = "GC forced"
local LONGEST_LINE, LONGEST_TEAR = 512, 20

---@param keep fun(run: gcm.GctraceRun, text: string) gets the runtime's lines
---@param show fun(text: string) gets everything else
---@param show_all boolean the user asked for gctrace too
---@return gcm.Gctrace
function Gctrace.new(keep, show, show_all)
  return setmetatable({ keep = keep, show = show, show_all = show_all, runs = {}, held = "" }, Gctrace)
end

---@param line string
---@return boolean
local function ends_record(line)
  return line:find(" P\n$") ~= nil or line:find(" %(forced%)\n$") ~= nil
end

---A line continues the run whose cycles it follows most closely, and else begins one.
---@private
---@param cycle integer
---@param origin integer
---@return gcm.GctraceRun
function Gctrace:run_of(cycle, origin)
  local best, least = nil, math.huge
  for _, run in ipairs(self.runs) do
    local distance = math.abs(origin - run.origin) + (cycle - run.cycle) * 1e9
    if run.cycle < cycle and distance < least then
      best, least = run, distance
    end
  end
  if not best then
    best = { origin = origin }
    table.insert(self.runs, best)
  elseif origin < best.origin + (best.spread or math.huge) then
    best.spread = math.abs(origin - best.origin)
  end
  best.cycle, best.origin = cycle, math.min(best.origin, origin)
  return best
end

---The runtime writes a line in pieces, so the program's own output can land inside it. Such lines
---go to both sides: the reader mends them, and nothing of the program's is hidden.
---@private
---@param line string
---@param now integer
---@return boolean hidden
function Gctrace:take(line, now)
  local cycle, seconds, first, mark, last = line:match(WHOLE)
  local whole = cycle ~= nil and ends_record(line)
  if not cycle then
    cycle, seconds = line:match(START)
  end
  local elapsed = cycle
    and (tonumber(seconds) or 0) * 1e9
      + ((tonumber(first) or 0) + (tonumber(mark) or 0) + (tonumber(last) or 0)) * 1e6
  if elapsed and elapsed < now and #cycle < 18 then
    self.torn = {
      run = self:run_of(tonumber(cycle) --[[@as integer]], now - math.floor(elapsed)),
      lines = 0,
    }
  end
  local torn = self.torn
  if torn then
    self.keep(torn.run, line)
    torn.lines = torn.lines + 1
    self.torn = not ends_record(line) and torn.lines < LONGEST_TEAR and torn or nil
  end
  return whole and torn ~= nil and not self.show_all
end

---@param data string
---@param now integer when it arrived
function Gctrace:feed(data, now)
  local text, shown, from = self.held .. data, {}, 1
  for line in text:sub(1, text:match("^.*()\n") or 0):gmatch("[^\n]*\n") do
    local may_be_ours = self.torn or line:find("gc ", 1, true)
    local is_notice = line == PERIODIC .. "\n" and not self.show_all
    if not (is_notice or may_be_ours and self:take(line, now)) then
      table.insert(shown, line)
    end
    from = from + #line
  end
  -- A prompt or a progress bar has no line ending, and must not wait for one.
  local rest = text:sub(from)
  local is_ours = self.torn or rest == PERIODIC
  local at = #rest < LONGEST_LINE and (is_ours and 1 or rest:find("gc %d* ?$") or rest:find("gc %d+ @"))
  self.held = at and rest:sub(at) or ""
  table.insert(shown, at and rest:sub(1, at - 1) or rest)
  self.show(table.concat(shown))
end

function Gctrace:flush()
  self.show(self.held)
  self.held = ""
end

return Gctrace
