-- Reads a result that `--format json` wrote.
local json = require "gcm.json"
local shape = require "gcm.result.shape"

local saved = {}

local FORMAT = 1
local RESULT = {
  fields = {
    inputs = shape.INPUTS,
    metrics = shape.METRICS,
    instruments = shape.INSTRUMENTS,
    results = shape.RESULTS,
  },
}

---PowerShell's `>` saves output as UTF-16.
---@param content string
---@return string
local function as_utf8(content)
  if content:sub(1, 2) ~= "\xff\xfe" then
    return (content:gsub("^\xef\xbb\xbf", ""))
  end
  return (
    content:sub(3):gsub("(.)(.)", function(low, high)
      return high == "\0" and low < "\x80" and low or ("\\u%02x%02x"):format(high:byte(), low:byte())
    end)
  )
end

---@param head string the start of a file
---@return "result"|"state"|nil
function saved.kind(head)
  head = as_utf8(head)
  if head:find('^%s*{%s*"format"%s*:%s*"gcm state"') then
    return "state"
  end
  -- jq -S and the like sort the keys.
  local is_sorted = head:find('^%s*{.*"format"%s*:%s*%d+%s*,%s*"inputs"')
  return (is_sorted or head:find('^%s*{%s*"format"%s*:')) and "result" or nil
end

---@param content string
---@return gcm.Result?
---@return string? why not
function saved.read(content)
  local result, why = json.decode(as_utf8(content))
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

return saved
