-- What `gcm watch` shows to people: a row for each interval, and at last one for the total.
local display = require "gcm.result.display"
local findings = require "gcm.result.findings"
local names = require "gcm.result.names"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

---@class gcm.Rows
---@field private page gcm.Page
---@field private width number of the terminal
---@field private heading string the last one
---@field private count integer of the rows below it
---@field private told table<string, true> what is not to be said again
---@field private quiet_notes integer how many of those are notes
---@field private last_notes string[]
local Rows = {}
Rows.__index = Rows

local ROWS_PER_HEADING, MOST_QUIET_NOTES = 20, 1000
local NARROWEST, GAP = 9, "  "
-- The most telling statistics of a histogram, in the order in which they get a column.
local STATISTICS = { "max", "count", "total", "p99" }

---@param page gcm.Page
---@param terminal_width? integer
---@return gcm.Rows
function Rows.new(page, terminal_width)
  local rows = { page = page, count = 0, told = {}, quiet_notes = 0, last_notes = {} }
  rows.width = terminal_width or math.huge
  return setmetatable(rows, Rows)
end

---The values that may get a column, the most wanted first: those with a budget, and then each
---metric's in turn.
---@param result gcm.Result
---@return string[]
local function candidates(result)
  local known, turn_of, turns, list = result.results[1].values, {}, {}, {}
  local function add(name, turn)
    if known[name] and not turn_of[name] then
      table.insert(list, name)
      turn_of[name] = turn << 32 | #list
    end
  end
  for _, verdict in ipairs(result.budgets or {}) do
    add(verdict.name, 0)
  end
  for _, declaration in ipairs(result.instruments) do
    local values = names.values(declaration)
    if declaration.kind == "histogram" then
      values = {}
      for index, statistic in ipairs(STATISTICS) do
        values[index] = declaration.name .. "." .. statistic
      end
    end
    for _, name in ipairs(values) do
      turns[declaration.metric] = (turns[declaration.metric] or 0) + (known[name] and 1 or 0)
      add(name, turns[declaration.metric])
    end
  end
  table.sort(list, function(a, b)
    return turn_of[a] < turn_of[b]
  end)
  return list
end

---@param name string
---@return integer
local function width_of(name)
  return math.max(NARROWEST, text.width(display.name(name)))
end

---@param result gcm.Result
---@param wanted string[]
---@param width number
---@return string[] fitting those of the wanted values that fit into a row, in reading order
---@return string[] others in that order too
local function choose_columns(result, wanted, width)
  local used, fits = 2 * NARROWEST + #GAP, {}
  for index, name in ipairs(wanted) do
    used = used + #GAP + width_of(name)
    fits[name] = used <= width or index == 1
  end
  local fitting, others = {}, {}
  for _, name in ipairs(display.value_order(result)) do
    if fits[name] ~= nil then
      table.insert(fits[name] and fitting or others, name)
    end
  end
  return fitting, others
end

---@param cell string
---@param width integer
---@return string
local function aligned(cell, width)
  return (" "):rep(width - text.width(cell)) .. cell
end

---@private
---@param scope gcm.ScopeResult
---@param label string
---@param columns string[]
function Rows:write(scope, label, columns)
  local headings = { aligned("time", NARROWEST), aligned("length", NARROWEST) }
  local cells = { aligned(label, NARROWEST), aligned(display.cell(scope.wall, "ns"), NARROWEST) }
  for _, name in ipairs(columns) do
    local entry = scope.values[name]
    table.insert(headings, aligned(display.name(name), width_of(name)))
    table.insert(cells, aligned(entry and display.cell(entry.value, entry.unit) or "missing", width_of(name)))
  end
  local heading = table.concat(headings, GAP)
  if heading ~= self.heading or self.count == ROWS_PER_HEADING then
    self.page:line(self.page:styled("faint", heading))
    self.heading = heading
    self.count = 0
  end
  self.page:line(table.concat(cells, GAP))
  self.count = self.count + 1
end

---A sentence stays on one line unless it is for a terminal.
---@private
---@param sentence string
---@param indent string
---@param style? string
function Rows:say(sentence, indent, style)
  if self.width == math.huge then
    self.page:line(indent .. text.printable(sentence))
  else
    self.page:paragraph(text.printable(sentence), indent, style)
  end
end

---Each value that is missing is named once, together with those that lack the same.
---@private
---@param result gcm.Result
function Rows:say_missing(result)
  local reasons, lacking = {}, {}
  for _, declaration in ipairs(result.instruments) do
    local why = declaration.kind ~= "table" and result.results[1].missing[declaration.name]
    if why and not self.told[declaration.name] then
      self.told[declaration.name] = true
      if not lacking[why] then
        table.insert(reasons, why)
        lacking[why] = {}
      end
      -- The value that is named after its metric leads.
      local place = declaration.name == declaration.metric and 1 or #lacking[why] + 1
      table.insert(lacking[why], place, declaration.name)
    end
  end
  for _, why in ipairs(reasons) do
    local first, others = lacking[why][1], table.concat(lacking[why], ", ", 2)
    local rest = others ~= "" and (". The same goes for %s."):format(others) or ""
    self:say(("%s is missing: %s%s"):format(first, why, rest), "", "faint")
  end
end

---@param scope gcm.ScopeResult
---@return boolean
local function is_quiet(scope)
  for name, entry in pairs(scope.values) do
    if name:find("%.count$") and entry.value ~= 0 then
      return false
    end
  end
  return true
end

---A note without a figure, or on an interval in which nothing happened, is said only once.
---@private
---@param result gcm.Result
function Rows:say_notes(result)
  local interval, notes = result.results[2], {}
  for _, finding in ipairs(findings.ranked(result, interval)) do
    table.insert(notes, finding.evidence)
  end
  tables.append(notes, interval.notes)
  for index, note in ipairs(notes) do
    local is_new = not self.told[note] and not tables.find(self.last_notes, note)
    if is_new and tables.find(notes, note) == index then
      self:say(note, "  ")
    end
    if is_new and self.quiet_notes < MOST_QUIET_NOTES and (is_quiet(interval) or not note:find("%d")) then
      self.told[note] = true
      self.quiet_notes = self.quiet_notes + 1
    end
  end
  self.last_notes = notes
end

---@param result gcm.Result
---@param is_last boolean
function Rows:add(result, is_last)
  local columns, others = choose_columns(result, candidates(result), self.width)
  self:say_missing(result)
  if others[1] and not self.told[self] then
    self.told[self] = true
    local remark = "A row has no room for %s. See the total, or --format json."
    self:say(remark:format(text.counted(#others, "more value")), "", "faint")
  end
  self:write(result.results[2], os.date("%H:%M:%S") --[[@as string]], columns)
  self:say_notes(result)
  while is_last do
    self:write(result.results[1], "total", columns)
    is_last = others[1] ~= nil
    columns, others = choose_columns(result, others, self.width)
  end
end

return Rows
