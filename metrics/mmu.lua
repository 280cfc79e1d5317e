local gcm = require "gcm"

local DESCRIPTION = "The smallest share of any 1 ms ... 10 s that pauses left to the application"
local NAMES = { "mmu.1ms", "mmu.10ms", "mmu.100ms", "mmu.1s", "mmu.10s" }
local WIDTHS = { 1000000, 10000000, 100000000, 1000000000, 10000000000 }
local REMEMBERED = 2 * WIDTHS[#WIDTHS]

-- A domain is its recent stops, which do not overlap; `before` is the time stopped until each.
local function append(domain, start, finish)
  local previous = domain[domain.last]
  local before = previous and previous.before + previous.finish - previous.start or 0
  domain.last = domain.last + 1
  domain[domain.last] = { start = start, finish = finish, before = before }
  while domain[domain.first].finish < finish - REMEMBERED do
    domain[domain.first], domain.first = nil, domain.first + 1
  end
end

-- The time stopped from `from` to the end of the last stop. Each cursor remembers where it looked.
local function stopped_since(domain, from, cursor)
  local at = math.max(domain.first, math.min(domain.cursors[cursor] or 1, domain.last))
  while at > domain.first and domain[at - 1].finish > from do
    at = at - 1
  end
  while at < domain.last and domain[at].finish <= from do
    at = at + 1
  end
  domain.cursors[cursor] = at
  local first, last = domain[at], domain[domain.last]
  return last.before + last.finish - last.start - first.before - math.max(from - first.start, 0)
end

-- Pauses may overlap or come late: the stops after their start are taken off and put back.
local function insert(domain, start, finish, appended)
  local later, pause_start = {}, start
  while domain.last >= domain.first and domain[domain.last].finish >= start do
    local stop = domain[domain.last]
    domain[domain.last], domain.last = nil, domain.last - 1
    if stop.start > finish then
      table.insert(later, stop)
    else
      start, finish = math.min(start, stop.start), math.max(finish, stop.finish)
    end
  end
  append(domain, start, finish)
  appended(domain, pause_start, finish)
  for i = #later, 1, -1 do
    append(domain, later[i].start, later[i].finish)
    appended(domain, later[i].start, later[i].finish)
  end
end

return gcm.metric("mmu", DESCRIPTION, function(m)
  -- A window of the total may lie across the edges that a scope's own windows must keep within.
  local lowest, in_total, in_scope = {}, {}, {}
  for i, name in ipairs(NAMES) do
    lowest[i] = m:min(name, "ratio", { better = "higher" })
    in_total[i] = m:max(name .. ".stopped", "ns", { hidden = true })
    in_scope[i] = m:max(name .. ".stopped_in_scope", "ns", { hidden = true })
  end

  -- A worst window can always be slid until it ends where a stop ends, so only those are tried.
  local place = {}
  local function try_windows(domain, start, finish)
    place.time = start
    m:at(place)
    local total_start, scope_start = m:starts()
    for i, width in ipairs(WIDTHS) do
      in_total[i]:add(stopped_since(domain, math.max(finish - width, total_start), i))
      if scope_start then
        in_scope[i]:add(stopped_since(domain, math.max(finish - width, scope_start), -i))
      end
    end
  end

  local domains, unplaced = {}, false
  m:on("gc.pause", function(e)
    local key = e.domain or e.pid or 0
    domains[key] = domains[key] or { first = 1, last = 0, cursors = {} }
    if e.start and e.duration then
      insert(domains[key], e.start, e.start + e.duration, try_windows)
    else
      unplaced = true
    end
  end)

  m:finish(function(scope)
    for i, name in ipairs(m:has("gc.pause") and NAMES or {}) do
      if unplaced then
        m:missing(name, "the pauses have no times; log with a time stamp")
      elseif scope.wall and scope.wall < WIDTHS[i] then
        m:missing(name, ("it needs a longer time than %s"):format(gcm.format(scope.wall, "ns")))
      else
        local stopped = scope.total and in_total[i] or in_scope[i]
        lowest[i]:add(1 - (stopped:value() or 0) / WIDTHS[i])
      end
    end
  end)
end)
