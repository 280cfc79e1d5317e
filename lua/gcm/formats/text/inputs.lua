-- What was read, and when it was recorded.
local clock = require "gcm.util.clock"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local units = require "gcm.util.units"

local LISTED_INPUTS = 8

---@param input gcm.Input
---@return string? flaws
local function flaws_of(input)
  local flaws = { input.error and "unreadable" }
  if (input.lost or 0) > 0 then
    table.insert(flaws, units.format(input.lost, "count") .. " lost")
  end
  if input.truncated then
    table.insert(flaws, "cut short")
  end
  return flaws[1] and table.concat(flaws, ", ")
end

---@param page gcm.Page
---@param facts string
---@param flaws? string
local function write_input_line(page, facts, flaws)
  local warning = flaws and " " .. page:styled("warning", "(" .. flaws .. ")")
  page:line(page:styled("faint", text.printable(facts)) .. (warning or ""))
end

---@param page gcm.Page
---@param result gcm.Result
return function(page, result)
  if #result.inputs <= LISTED_INPUTS then
    for _, input in ipairs(result.inputs) do
      local facts = input.kind and (" %s, %s"):format(input.kind, text.counted(input.events, "event"))
      write_input_line(page, input.path .. ":" .. (facts or ""), flaws_of(input))
    end
  else
    local flawed = #tables.filter(result.inputs, flaws_of)
    local events = 0
    for _, input in ipairs(result.inputs) do
      events = events + (input.events or 0)
    end
    local facts = text.counted(#result.inputs, "file") .. ", " .. text.counted(events, "event")
    write_input_line(page, facts, flawed > 0 and flawed .. " cut, lossy or unreadable" or nil)
  end
  if result.started then
    page:line(page:styled("faint", "recorded from " .. clock.start(result.started)))
  end
  if result.partial then
    page:line(page:styled("warning", "partial: the reading was interrupted"))
  end
end
