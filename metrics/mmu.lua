local gcm = require "gcm"

local NAMES = { "mmu.1ms", "mmu.10ms", "mmu.100ms", "mmu.1s", "mmu.10s" }
local WIDTHS = { 1000000, 10000000, 100000000, 1000000000, 10000000000 }
local REMEMBERED = 2 * WIDTHS[#WIDTHS]

return gcm.metric(
  "mmu",
  "The smallest share of any 1 ms ... 10 s that pauses left to the application",
  function(m)
    local lowest, domains = {}, {}
    for i, name in ipairs(NAMES) do
      lowest[i] = m:min(name, "ratio", { better = "higher" })
    end

    -- A domain is its recent stops, which do not overlap; `before` is the time stopped until each. A
    -- worst window can always be slid until it ends where a stop ends, so only those are tried.
    local function append(domain, start, finish)
      local previous = domain[domain.last]
      local before = previous and previous.before + previous.finish - previous.start or 0
      domain.last = domain.last + 1
      domain[domain.last] = { start = start, finish = finish, before = before }
      while domain[domain.first].finish < finish - REMEMBERED do
        domain[domain.first], domain.first = nil, domain.first + 1
      end
      for i, width in ipairs(WIDTHS) do
        local from, at = finish - width, math.max(domain.first, math.min(domain.edges[i] or 1, domain.last))
        while at > domain.first and domain[at - 1].finish > from do
          at = at - 1
        end
        while at < domain.last and domain[at].finish <= from do
          at = at + 1
        end
        domain.edges[i] = at
        local stopped = before + finish - start - domain[at].before - math.max(from - domain[at].start, 0)
        lowest[i]:add(1 - stopped / width)
      end
    end

    -- Pauses may overlap or come late: the stops after their start are taken off and put back.
    local function insert(domain, start, finish)
      local later = {}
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
      for i = #later, 1, -1 do
        append(domain, later[i].start, later[i].finish)
      end
    end

    local unplaced = false
    m:on("gc.pause", function(e)
      local key = e.domain or e.pid or 0
      domains[key] = domains[key] or { first = 1, last = 0, edges = {} }
      if e.start and e.duration then
        insert(domains[key], e.start, e.start + e.duration)
      else
        unplaced = true
      end
    end)

    m:finish(function(scope)
      for i, name in ipairs(NAMES) do
        if unplaced then
          m:missing(name, "the pauses have no times; log with a time stamp")
        elseif scope.wall and scope.wall < WIDTHS[i] then
          m:missing(name, ("it needs a longer time than %s"):format(gcm.format(scope.wall, "ns")))
        elseif m:has("gc.pause") then
          lowest[i]:add(1.0)
        end
      end
    end)
  end
)
