-- Lists of events, as shell.dump gives them.
local events = {}

-- A type of which none came gives an empty list.
function events.by_type(list)
  local lists = setmetatable({}, {
    __index = function()
      return {}
    end,
  })
  for _, e in ipairs(list) do
    lists[e.event] = rawget(lists, e.event) or {}
    table.insert(lists[e.event], e)
  end
  return lists
end

-- Sorts in place.
function events.sorted(list, field)
  table.sort(list, function(a, b)
    return a[field] < b[field]
  end)
  return list
end

return events
