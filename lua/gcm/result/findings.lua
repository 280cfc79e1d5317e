-- What the metrics found, in words: the rows of all tables that were declared with `findings = true`.
local findings = {}

---@class gcm.Finding
---@field evidence string one or more whole sentences
---@field severity "problem"|"note"
---@field cost? number the time that the program lost to it, in ns
---@field advice? string what to try
---@field rule? string a short name for its kind
---@field start? number when it began, from the recording's start
---@field input? string which of several runs it is about
---@field metric string

---@param value any
---@param kind string
---@return any value nil unless it is of that type, since a saved result may hold anything
local function only(value, kind)
  return type(value) == kind and value or nil
end

---@param row table
---@param metric string
---@return gcm.Finding
local function finding_of(row, metric)
  return {
    evidence = tostring(row.evidence),
    severity = row.severity == "note" and "note" or "problem",
    cost = only(row.cost, "number"),
    advice = only(row.advice, "string"),
    rule = only(row.rule, "string"),
    start = only(row.start, "number"),
    input = only(row.input, "string"),
    metric = metric,
  }
end

---Problems come before notes, and the costly before the cheap. The rows of one table keep their
---order, so that a cause stays ahead of its symptoms: each ranks as high as any that follows it.
---@param result gcm.Result
---@param scope? gcm.ScopeResult the total by default
---@return gcm.Finding[]
function findings.ranked(result, scope)
  scope = scope or result.results[1]
  local list, rank, place = {}, {}, {}
  for number, declaration in ipairs(result.instruments) do
    local rows = declaration.findings and scope.tables[declaration.name] or {}
    local highest = {}
    for index = #rows, 1, -1 do
      local finding = finding_of(rows[index], declaration.metric)
      local group = finding.severity .. (finding.input or "")
      highest[group] = math.max(highest[group] or 0, finding.cost or 0)
      rank[finding] = highest[group]
      place[finding] = number << 32 | index
      table.insert(list, finding)
    end
  end
  table.sort(list, function(a, b)
    if a.severity ~= b.severity then
      return a.severity == "problem"
    elseif rank[a] ~= rank[b] then
      return rank[a] > rank[b]
    end
    return place[a] < place[b]
  end)
  return list
end

return findings
