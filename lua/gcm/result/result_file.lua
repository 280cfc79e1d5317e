-- Reads a result that `--format json` wrote.
local json = require "gcm.json"
local shape = require "gcm.result.shape"
local text = require "gcm.util.text"

local result_file = {}

local FORMAT = 1
local RESULT = {
  fields = {
    inputs = shape.INPUTS,
    metrics = shape.METRICS,
    instruments = shape.INSTRUMENTS,
    results = shape.RESULTS,
    started = "integer?",
    warnings = { list = "string" },
    budgets = {
      list = { fields = { budget = "string", outcome = "string", message = "string" } },
      optional = true,
    },
  },
}

-- A tool such as `jq -S` may have put any key of a result or a state first.
local FIRST_KEYS = " format inputs results summary summaries warnings budgets metrics instruments started "
  .. "partial version runs total concluding report "

---Whether a file is worth reading whole for `result_file.kind`; a trace may be very large.
---@param head string its start
---@return boolean
function result_file.may_start(head)
  local key = text.of_file(head):match('^%s*{%s*"(%l+)"')
  return key ~= nil and FIRST_KEYS:find(" " .. key .. " ", 1, true) ~= nil
end

---@param content string in UTF-8
---@return "result"|"state"|nil
function result_file.kind(content)
  if content:find('"format"%s*:%s*"gcm state"') then
    return "state"
  end
  return (content:find('^%s*{%s*"format"') or content:find('"instruments"%s*:')) and "result" or nil
end

---@param content string
---@return gcm.Result?
---@return string? why not
function result_file.read(content)
  local result, why = json.decode(text.of_file(content))
  if why then
    return nil, ("the result is cut or damaged %s; write it again"):format(why)
  elseif type(result) ~= "table" or result.format ~= FORMAT then
    return nil, ("this gcm reads results of format %d only; use a newer gcm"):format(FORMAT)
  end
  result.metrics, result.instruments = result.metrics or {}, result.instruments or {}
  result.summary, result.warnings = result.summary or {}, result.warnings or {}
  local wrong = shape.mismatch(result, RESULT)
    or shape.row_mismatch(result.results, result.instruments)
    or not result.results[1] and ".results is empty"
  if wrong then
    return nil, ("this is no result of `gcm run --format json`: %s"):format(wrong)
  end
  for _, scope in ipairs(result.results) do
    scope.histograms = scope.histograms or {}
  end
  return result
end

return result_file
