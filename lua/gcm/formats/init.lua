-- The writers. Each sees only the result, and returns a message if it cannot write that one.
---@class gcm.WriterOptions: gcm.Settings
---@field state gcm.State what the result was made from

---@alias gcm.Writer fun(result: gcm.Result, write: fun(text: string), options: gcm.WriterOptions): string?

---@class gcm.Format
---@field name string
---@field ending? string
---@field binary? boolean
---@field brief? boolean it shows only the first rows of the total's tables; see gcm.result.needed

local formats = {}

---Each is lua/gcm/formats/NAME.lua. `-o` picks a format by the file's ending.
---@type gcm.Format[]
local ALL = {
  { name = "text", ending = ".txt", brief = true },
  { name = "json", ending = ".json" },
  { name = "jsonl", ending = ".jsonl" },
  { name = "csv", ending = ".csv" },
  { name = "html", ending = ".html", brief = true },
  { name = "openmetrics", ending = ".prom" },
  { name = "markdown", ending = ".md", brief = true },
  { name = "junit", ending = ".xml", brief = true },
  { name = "tap", ending = ".tap", brief = true },
  { name = "github-benchmark", brief = true },
  { name = "go-benchmark", brief = true },
  { name = "state", ending = ".state" },
  { name = "folded", ending = ".folded" },
  { name = "pprof", ending = ".pb.gz", binary = true },
}

---@return string
function formats.names()
  local names = {}
  for i, format in ipairs(ALL) do
    names[i] = format.name
  end
  return table.concat(names, ", ")
end

---@param name string
---@return gcm.Format?
---@return string? why not
function formats.named(name)
  for _, format in ipairs(ALL) do
    if format.name == (name == "table" and "text" or name) then
      return format
    end
  end
  if name == "chrome" then
    return nil, "a Chrome trace holds events, not a result: use `gcm dump --format chrome TRACE -o FILE`"
  end
  return nil, ("there is no format `%s`; there are: %s"):format(name, formats.names())
end

---@param name string
---@return gcm.Writer?
---@return string? why not
function formats.find(name)
  local format, why = formats.named(name)
  return format and require("gcm.formats." .. format.name), why
end

---The longest ending wins.
---@param path? string
---@return string
function formats.for_path(path)
  local name, longest = "text", 0
  for _, format in ipairs(ALL) do
    local ending = format.ending or ""
    if #ending > longest and (path or ""):sub(-#ending) == ending then
      name, longest = format.name, #ending
    end
  end
  return name
end

return formats
