local corpus = require "spec.support.corpus"
local shell = require "spec.support.shell"

-- The longest wait of each thread, which `threads` does not show.
local LONGEST = [[
return require("gcm").metric("longest", "", function(m)
  m:max("longest", "ns", { by = "tid" })
    :observe("thread.interval", "duration", { state = "runnable", open = false })
end)]]

local function by_tid(rows)
  local found = {}
  for _, row in ipairs(rows or {}) do
    found[row.tid] = row
  end
  return found
end

-- The reference ignores a wakeup that comes just before its thread leaves the CPU, though the kernel then
-- sends no other, and so books that wait for a CPU as sleep. These are the ns of such waits by tid,
-- summed from the output of `perf script`; it cannot read threads-zstd2.data, whose one figure is read off
-- the raw events.
local WOKEN_EARLY = {
  ["pipe.data"] = { [15] = 145042 },
  ["zstd.data"] = { [15] = 94507, [155] = 19150989, [156] = 58951 },
  ["threads-zstd2.data"] = { [193] = 10687585, [202] = "unknown" },
}

local function check_thread(expected, row, longest, coarse, woken_early)
  local name = "tid " .. expected.tid
  assert(row, name .. " has no row")
  assert.same(
    { expected.comm, expected.switches, expected.preemptions },
    { row.comm, row.switches, row.preemptions },
    name
  )
  local slack = coarse and 1000 * (expected.switches + 1) or 1
  assert.near(expected.run_ms * 1e6, row.running, slack, name .. " running")
  assert.near(expected.wait_ms * 1e6, row.blocked, slack, name .. " blocked")
  if woken_early == "unknown" then
    assert.is_true(row.runnable > expected.delay_ms * 1e6 and row.runnable <= row.blocked, name)
  elseif woken_early then
    assert.near(expected.delay_ms * 1e6 + woken_early, row.runnable, slack, name .. " runnable")
  elseif expected.delay_ms then
    assert.near(expected.delay_ms * 1e6, row.runnable, slack, name .. " runnable")
    assert.near(expected.max_delay_ms * 1e6, longest and longest.value or 0, slack, name .. " longest wait")
  end
end

describe("threads", function()
  for _, folder in ipairs { "perf", "tracedat", "perftext" } do
    for _, trace in ipairs(corpus.traces(folder)) do
      if trace.expected.threads and trace.name ~= "killed-tracepoints.data" then
        it(("matches the reference tool on %s/%s"):format(folder, trace.name), function()
          local tables =
            shell.json("run", "threads", shell.file("longest.lua", LONGEST), trace.path).results[1].tables
          local rows, longest = by_tid(tables.threads), by_tid(tables.longest)
          for _, expected in ipairs(trace.expected.threads) do
            local tid, coarse = expected.tid, trace.expected.tolerance
            check_thread(expected, rows[tid], longest[tid], coarse, (WOKEN_EARLY[trace.name] or {})[tid])
            rows[expected.tid] = nil
          end
          for tid, row in pairs(rows) do
            assert.same({ 0, 0 }, { row.running, row.switches }, "the reference lacks tid " .. tid)
          end
        end)
      end
    end
  end
end)
