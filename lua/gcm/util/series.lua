-- Tells runs that follow each other in a log from those that overlap. A new run is taken to follow
-- the one that wrote last, and joins its series. If that one writes again, it leaves the series.
local series = {}

-- The fields of a pause that `greatest_total` needs it summed by.
series.KEYS = { "pid", "domain", "series" }

---@class gcm.SeriesMember
---@field series? string the name of the series' first run; nil once it has left
---@field is_followed? boolean

---@param run gcm.SeriesMember
---@param name string
---@param before gcm.SeriesMember? the run that it may follow
function series.begin(run, name, before)
  run.series = before and before.series or name
  if before then
    before.is_followed = true
  end
end

---The series of a run that has just written a record.
---@param run gcm.SeriesMember
---@return string?
function series.of(run)
  if run.is_followed then
    run.series = nil
  end
  return run.series
end

---The most that any one process or isolate was stopped. The runs of a series count as one.
---@param rows {pid: integer?, domain: any, series: string?, value: integer}[]
---@return integer
function series.greatest_total(rows)
  if #rows == 1 then
    return rows[1].value
  end
  local stands_alone = {}
  for _, row in ipairs(rows) do
    if not row.series then
      stands_alone[("%s %s"):format(row.pid, row.domain)] = true
    end
  end
  local totals = {}
  local most = 0
  for _, row in ipairs(rows) do
    local key = ("%s %s"):format(row.pid, row.domain)
    if not stands_alone[key] then
      key = "series " .. row.series
    end
    totals[key] = (totals[key] or 0) + row.value
    most = math.max(most, totals[key])
  end
  return most
end

return series
