-- Lists of events, as shell.dump gives them.
local events = {}

-- The sum of a field.
function events.total(list, field)
  local sum = 0
  for _, event in ipairs(list) do
    sum = sum + event[field]
  end
  return sum
end

return events
