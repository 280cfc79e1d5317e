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

local KEYS = { "thread", "state", "switch", "open" }

return gcm.metric("threads", "Where every thread's time went", function(m)
  local with_open =
    m:param("open", false, "also count turns and waits whose start or end is not in the trace")
  local times = m:sum("threads.times", "ns", { by = KEYS, hidden = true })
  times:observe("thread.interval", "duration")
  local turns = m:sum("threads.turns", "count", { by = { "thread", "switch" }, hidden = true })
  turns:observe("thread.interval", 1, { state = "running", switch = { "voluntary", "preempted" } })

  local columns, merge, totals, rows = { "tid", "pid", "comm" }, {}, {}, {}
  for _, figure in ipairs(FIGURES) do
    table.insert(columns, figure[1] .. ":" .. figure[2])
    merge[figure[1]] = "sum"
    totals[figure[1]] = m:sum("threads." .. figure[1], figure[2])
  end
  local threads = m:table("threads", { columns = columns, sort = "running", merge = merge })
  local names = {}
  m:on("thread.name", function(e)
    names[e.thread] = { tid = e.tid, pid = e.pid, comm = e.comm }
  end)

  local function add(thread, figure, amount)
    local name = names[thread]
    local row = rows[thread] or { tid = name.tid, pid = name.pid, comm = name.comm }
    rows[thread], row[figure] = row, (row[figure] or 0) + amount
    row.known = row.known or figure ~= "unknown"
  end

  m:finish(function(scope)
    rows = {}
    for _, part in ipairs(times:rows()) do
      local counted = with_open or not part.open or part.state == "unknown"
      add(part.thread, counted and part.state or "open", part.total)
      if counted and part.switch and part.state ~= "running" then
        add(part.thread, "blocked", part.total)
      end
    end
    for _, part in ipairs(turns:rows()) do
      add(part.thread, "switches", part.total)
      add(part.thread, "preemptions", part.switch == "preempted" and part.total or 0)
    end

    local basis = scheduler.basis(m)
    for _, figure in ipairs(m:has("thread.interval") and FIGURES or {}) do
      local name, needs, total = figure[1], figure[3], 0
      local told = not needs or basis[needs]
      for _, row in pairs(rows) do
        row[name] = told and (row[name] or 0) or nil
        total = total + (row.known and row[name] or 0)
      end
      if told then
        totals[name]:add(total)
      else
        m:missing("threads." .. name, "the trace has no sched_switch; " .. scheduler.RECORD_ALL)
      end
    end
    for _, row in pairs(rows) do
      if row.known then
        threads:add(row)
      end
    end
    if scope.total and next(rows) and basis.limit then
      m:note(basis.limit)
    end
  end)
end)
