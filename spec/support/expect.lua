-- Small helpers for comparing events with a reference tool's figures.
local shell = require "spec.support.shell"

local expect = {}

-- The sum of a field, over all events or those that `keep` accepts; and their number.
function expect.total(events, field, keep)
  local total, count = 0, 0
  for _, event in ipairs(events) do
    if not keep or keep(event) then
      total, count = total + event[field], count + 1
    end
  end
  return total, count
end

-- A field of each event, as a list.
function expect.column(events, field)
  local values = {}
  for index, event in ipairs(events) do
    values[index] = event[field]
  end
  return values
end

-- The events of one type.
function expect.only(events, type)
  local kept = {}
  for _, event in ipairs(events) do
    if event.event == type then
      kept[#kept + 1] = event
    end
  end
  return kept
end

-- The bytes of a fixture, which may be packed.
function expect.fixture(name)
  local path = shell.quote("spec/fixtures/" .. name)
  return shell.run(("cat %s || gzip -dc %s.gz"):format(path, path)).out
end

return expect
