-- The values are named after the counters that the trace has. `counters.NAME` is a counter's total.
-- Where the collector's threads are known, `counters.NAME.gc` and `counters.NAME.application` split it.
-- `counters.NAME.share` is the share of the time that it was counted, if it had to be scaled up.
-- With both of their counters there are also `counters.ipc`, `counters.branch_miss_rate`,
-- `counters.cache_miss_rate`, `counters.l1_miss_rate`, `counters.llc_miss_rate` and
-- `counters.dtlb_miss_rate`.
local gcm = require "gcm"
local memo = require "gcm.util.memo"

-- Each ratio, and the counters that it divides.
local RATIOS = {
  { "counters.ipc", "instructions", "cycles", unit = "count", better = "higher" },
  { "counters.branch_miss_rate", "branch-misses", "branches" },
  { "counters.cache_miss_rate", "cache-misses", "cache-references" },
  { "counters.l1_miss_rate", "L1-dcache-load-misses", "L1-dcache-loads" },
  { "counters.llc_miss_rate", "LLC-load-misses", "LLC-loads" },
  { "counters.dtlb_miss_rate", "dTLB-load-misses", "dTLB-loads" },
}
local SHARE = { better = "higher", help = "of the time that it was counted; the rest is scaled up" }

---Declares the ratios of counters that count in the same modes.
---@param m gcm.Metric
---@param generic table<string, string> a value for each generic name with its modes
local function declare_ratios(m, generic)
  for _, ratio in ipairs(RATIOS) do
    for _, modes in ipairs({ "", ":u", ":k" }) do
      local above, below = generic[ratio[2] .. modes], generic[ratio[3] .. modes]
      if above and below then
        local help = ratio.better and "instructions per cycle" or nil
        m:ratio(ratio[1], ratio.unit or "ratio", above, below, { better = ratio.better, help = help })
        break
      end
    end
  end
end

---A value per counter; and one under the plain name for `cycles:pp`, or a hybrid CPU's two PMUs.
---@param m gcm.Metric
---@return string[] names of the counters met so far
local function total(m)
  local names, generic, parts = {}, {}, {}
  local function new_sum(name)
    local counter = gcm.counter(name)
    return m:sum("counters." .. name, counter.unit, { better = counter.better })
  end
  local sums = memo(function(name)
    table.insert(names, name)
    return new_sum(name)
  end)
  local shares = memo(function(name)
    return m:min(("counters.%s.share"):format(name), "ratio", SHARE)
  end)
  m:on("counter.sample", function(e)
    sums[e.counter]:add(e.period)
  end)
  m:on("counter.caveat", function(e)
    if e.missing then
      sums[e.counter]:add(nil)
      m:missing("counters." .. e.counter, e.missing)
    elseif e.share then
      shares[e.counter]:add(e.share)
    end
    if e.note then
      m:note(e.note)
    end
  end)
  m:flush(function()
    local plain, taken = memo(new_sum), {}
    for _, name in ipairs(names) do
      local counter = gcm.counter(name)
      generic[(counter.generic or name) .. counter.modes] = "counters." .. counter.name
      local part = counter.name .. " " .. (counter.pmu or "")
      if not rawget(sums, counter.name) and not taken[part] then
        parts[sums[name]], taken[part] = plain[counter.name], true
      end
    end
    declare_ratios(m, generic)
  end)
  m:finish(function()
    for part, whole in pairs(parts) do
      whole:add(part:value() or 0)
    end
  end)
  return names
end

---The collector's part is what its own threads count, and any other while it runs a pause.
---@param m gcm.Metric
---@param names string[]
local function split_by_collector(m, names)
  local has_collector, gc, application = false, {}, {}
  local function label(row)
    local thread = m:thread(row.tid) or {}
    row.comm, row.gc = thread.comm, thread.role and row.period or row.gc
    return has_collector and row
  end
  local threads = m:table("counters.threads", {
    by = { "counter", "tid" },
    columns = { "counter", "tid", "comm" },
    row = label,
    help = "each thread's count, and the collector's part of it",
  })
  threads:sum("period", "count"):observe("counter.sample", "period")
  local in_pauses = threads:sum("gc", "count")
  m:thread()
  m:on("gc.thread", function()
    has_collector = true
  end)
  m:samples()
  local skip_below
  skip_below = m:on_longer("gc.pause", nil, function(e)
    has_collector = has_collector or (e.tid and e.start) ~= nil
    if not names[1] and not m:has("counter.sample") then
      skip_below(math.maxinteger) -- A log has many pauses, and no samples.
    elseif names[1] and e.tid and e.start then
      for _, sample in ipairs(m:samples(e.start, e.start + e.duration, { e.tid })) do
        m:at { time = sample.time }
        in_pauses:add(sample.period, sample.counter, sample.tid)
      end
    end
  end)
  m:on("counter.sample", function()
    skip_below(0)
  end)
  m:flush(function()
    if has_collector then
      for _, name in ipairs(names) do
        gc[name] = m:sum(("counters.%s.gc"):format(name), gcm.counter(name).unit)
        application[name] = m:sum(("counters.%s.application"):format(name), gcm.counter(name).unit)
      end
    end
  end)
  m:finish(function()
    for _, row in ipairs(threads:rows()) do
      gc[row.counter]:add(row.gc)
      application[row.counter]:add(row.period - row.gc)
    end
  end)
end

---Samples by function and by instruction.
---@param m gcm.Metric
local function locate(m)
  local symbol_at = {}
  local by_symbol = m:table("symbols", {
    by = { "counter", "symbol" },
    columns = { "counter", "symbol", "samples", "period" },
    sort = "samples,period",
    help = "samples by function",
  }):sum("period", "count", { count = "samples" })
  local by_ip = m:table("ips", {
    by = { "counter", "ip:address" },
    columns = { "counter", "ip:address", "symbol", "samples", "period" },
    sort = "samples,period",
    help = "samples by instruction",
    row = function(row)
      row.symbol = symbol_at[row.ip]
      return row
    end,
  }):sum("period", "count", { count = "samples" })
  -- Looking a symbol up is slow, so it is done once for each address of each process.
  local symbols_of = memo(function()
    return {}
  end)
  m:on("counter.sample", function(e)
    local ip, symbols = e.ip, symbols_of[e.pid or 0]
    if ip then
      if symbols[ip] == nil then
        symbols[ip] = e.stack and e.stack:frames()[1] or false
        symbol_at[ip] = symbol_at[ip] or symbols[ip] or nil
      end
      by_ip:add(e.period, e.counter, ip)
      by_symbol:add(e.period, e.counter, symbols[ip] or nil)
    end
  end)
end

local DESCRIPTION = "Hardware and software counters: totals, rates and where they happen"

return gcm.metric("counters", DESCRIPTION, function(m)
  m:needs("counter.sample")
  split_by_collector(m, total(m))
  locate(m)
end)
