-- The costliest kinds of stall in words. The totals are hidden instruments, so every scope has its own.
local Threads = require "gcm.stalls.threads"
local causes = require "gcm.causes"
local gcm = require "gcm"

---@class gcm.stalls.Findings
---@field package m gcm.Metric
---@field package rows gcm.RowTable
---@field package totals gcm.Instrument
---@field package examples gcm.Instrument
local Findings = {}
Findings.__index = Findings

local SHOWN = 3

---@param m gcm.Metric
---@return gcm.stalls.Findings
function Findings.new(m)
  local columns = { "rule", "severity", "start:time", "cost:ns", "evidence", "advice" }
  return setmetatable({
    m = m,
    rows = m:table("stalls.findings", { findings = true, columns = columns }),
    totals = m:sum("stalls.kinds", "ns", { hidden = true, by = "kind" }),
    examples = m:max("stalls.examples", "ns", { hidden = true, by = { "kind", "summary", "start" } }),
  }, Findings)
end

---Stalls are of one kind if they have the same cause and, where one thread is to blame, its pool.
---@param symptom gcm.stalls.Symptom
---@return string
local function kind_of(symptom)
  local is_threads = symptom.cause == "running" or symptom.cause == "sleeping" or symptom.cause == "io"
  return symptom.cause .. " " .. (is_threads and Threads.pool(symptom.culprit and symptom.culprit.comm) or "")
end

---@param stall gcm.stalls.Stall
---@param row table? if it is long enough to be shown
function Findings:add(stall, row)
  local kind = kind_of(stall.symptom)
  self.totals:add(stall.symptom.duration, kind)
  if row then
    self.examples:add(row.duration, kind, row.summary, row.start)
  end
end

---@param a table
---@param b table
---@return boolean
local function is_costlier(a, b)
  return a.total > b.total or a.total == b.total and a.kind < b.kind
end

---@package
---@param kind table a row of the totals
---@param example table the longest stall of that kind
---@param is_longest boolean
function Findings:tell(kind, example, is_longest)
  local length = gcm.format(example.max, "ns")
  local text = is_longest and "The longest stall was " .. length or "Another stall was " .. length
  if example.start then
    text = ("%s, at %s"):format(text, self.m:when(example.start))
  end
  text = ("%s: %s."):format(text, example.summary)
  if kind.count > 1 then
    text = ("%s There were %d like it, %s in all."):format(text, kind.count, gcm.format(kind.total, "ns"))
  end
  local cause = causes.named[kind.kind:match("^%S+")]
  self.rows:add {
    rule = cause.name,
    start = example.start,
    cost = kind.total,
    evidence = text,
    advice = cause.advice,
  }
  if is_longest then
    self.m:note(text)
  end
end

---Call it in `finish`. The kind of the longest stall comes first, and then the costliest.
function Findings:finish()
  local examples, longest = {}, nil
  for _, example in ipairs(self.examples:rows()) do
    if not examples[example.kind] or example.max > examples[example.kind].max then
      examples[example.kind] = example
    end
    if not longest or example.max > longest.max then
      longest = example
    end
  end
  local kinds = self.totals:rows()
  table.sort(kinds, is_costlier)
  local others = {}
  for _, kind in ipairs(kinds) do
    if longest and kind.kind == longest.kind then
      self:tell(kind, longest, true)
    elseif examples[kind.kind] and #others < SHOWN - 1 then
      table.insert(others, kind)
    end
  end
  for _, kind in ipairs(others) do
    self:tell(kind, examples[kind.kind], false)
  end
end

return Findings
