local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

-- Each figure, its unit, and what the trace must show to give it.
local FIGURES = {
  { "running", "ns" },
  { "runnable", "ns", "switches" },
  { "sleeping", "ns", "switches" },
  { "io", "ns", "sleeps" },
  { "stopped", "ns", "sleeps" },
  { "blocked", "ns", "switches" },
  { "switches", "count", "switches" },
  { "preemptions", "count", "switches" },
  { "unknown", "ns" },
  { "open", "ns" },
}

-- `part` is the total and the count of one thread's intervals of one kind.
local function tally(row, part, with_open)
  local function add(name, amount)
    row[name] = (row[name] or 0) + amount
  end
  local counted = with_open or not part.open or part.state == "unknown"
  add(counted and part.state or "open", part.total)
  if part.switch and part.state == "running" then
    add("switches", part.count)
    add("preemptions", part.switch == "preempted" and part.count or 0)
  elseif part.switch and counted then
    add("blocked", part.total)
  end
end

return gcm.metric("threads", "Where every thread's time went", function(m)
  local with_open =
    m:param("open", false, "also count turns and waits whose start or end is not in the trace")
  local parts = m:sum("threads.parts", "ns", { by = { "thread", "state", "switch", "open" }, hidden = true })
  parts:observe("thread.interval", "duration")

  local columns, totals, names = { "tid", "pid", "comm" }, {}, {}
  for _, figure in ipairs(FIGURES) do
    table.insert(columns, figure[1] .. ":" .. figure[2])
    totals[figure[1]] = m:sum("threads." .. figure[1], figure[2])
  end
  local threads = m:table("threads", { columns = columns, sort = "running" })
  m:on("thread.name", function(e)
    names[e.thread] = gcm.copy(e)
  end)

  m:finish(function(scope)
    local basis, rows, known = scheduler.basis(m), {}, {}
    for _, part in ipairs(parts:rows()) do
      local name = names[part.thread]
      rows[part.thread] = rows[part.thread] or { tid = name.tid, pid = name.pid, comm = name.comm }
      tally(rows[part.thread], part, with_open)
      known[part.thread] = known[part.thread] or part.state ~= "unknown"
    end
    for thread, row in pairs(rows) do
      if known[thread] then
        for _, figure in ipairs(FIGURES) do
          local name, needs = figure[1], figure[3]
          row[name] = (not needs or basis[needs]) and (row[name] or 0) or nil
          totals[name]:add(row[name])
        end
        threads:add(row)
      end
    end
    if scope.total and next(rows) and basis.limit then
      m:note(basis.limit)
    end
  end)
end)
