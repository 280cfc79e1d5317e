-- The union of spans that may overlap, as they arrive.
local union = {}

-- Spans arrive about when they end, so only the latest stretches can meet a new one.
local REMEMBERED = 256

---Returns a function that takes a span and a key, and passes on those parts of the span which no
---earlier span of that key has covered. A span without a start is passed on whole.
---@param take fun(start: integer?, duration: integer?, key: any)
---@return fun(start: integer?, duration: integer?, key: any)
function union.new(take)
  ---@type table<any, integer[]> the starts and ends of disjoint stretches, in order
  local stretches = {}
  return function(start, duration, key)
    if not start or not duration or duration <= 0 then
      return take(start, duration, key)
    end
    local edges = stretches[key or false]
    if not edges then
      edges = {}
      stretches[key or false] = edges
    end
    local stop, last = start + duration, #edges
    if last > 0 and last < 16 * REMEMBERED and edges[last] < start then
      edges[last + 1] = start
      edges[last + 2] = stop
      return take(start, duration, key)
    end
    while last > 0 and edges[last - 1] > stop do
      last = last - 2
    end
    local from, to, uncovered_to = start, stop, stop
    while last > 0 and edges[last] >= start do
      local covered_to, covered_from = table.remove(edges, last), table.remove(edges, last - 1)
      if covered_to < uncovered_to then
        take(covered_to, uncovered_to - covered_to, key)
      end
      from, to, uncovered_to = math.min(from, covered_from), math.max(to, covered_to), covered_from
      last = last - 2
    end
    if uncovered_to > start then
      take(start, uncovered_to - start, key)
    end
    table.insert(edges, last + 1, from)
    table.insert(edges, last + 2, to)
    if #edges > 16 * REMEMBERED then
      -- In place, since garbage would keep the collector busy.
      local count, dropped = #edges, #edges - 2 * REMEMBERED
      for i = 1, count do
        edges[i] = edges[i + dropped]
      end
    end
  end
end

return union
