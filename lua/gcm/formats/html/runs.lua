-- What the page calls each run, and the words that name its trace in a command.
local text = require "gcm.util.text"

local runs = {}

local LISTED = 200

---@param word string
---@return string
local function quoted(word)
  word = text.printable(word):gsub("^%-", "./-")
  if word:find("^[%w_./:=+,@%%-]+$") then
    return word
  end
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---@param paths string[]
---@return string? folder that holds them all
function runs.common_folder(paths)
  local folder = paths[1] and paths[1]:match("^(.+)/[^/]*$")
  for _, path in ipairs(paths) do
    while folder and path:sub(1, #folder + 1) ~= folder .. "/" do
      folder = folder:match("^(.+)/[^/]*$")
    end
  end
  return folder
end

---@param inputs gcm.Input[] of one run
---@return string? words nil for what cannot be read again
local function words_for(inputs)
  local paths, words, is_recording = {}, {}, false
  for i, input in ipairs(inputs) do
    if input.path == "-" or input.kind == "events" or i > LISTED then
      return nil
    end
    paths[i] = input.path
    words[i] = quoted(input.path)
    is_recording = is_recording or input.kind == "gcm-samples"
  end
  local folder = is_recording and runs.common_folder(paths)
  if folder then
    return quoted(folder)
  end
  return (words[2] and "--join " or "") .. table.concat(words, " ")
end

---@class gcm.PageRuns
---@field count integer
---@field labels table<string, string> by the run's name, without the folder that all share
---@field traces table<string, string> by label, or by "" for the only run

---@param result gcm.Result
---@return gcm.PageRuns
function runs.of(result)
  local names, seen = {}, {}
  for i = 2, #result.results do
    local name = result.results[i].scope.input
    if name and not seen[name] then
      seen[name] = true
      table.insert(names, name)
    end
  end
  local all = { count = math.max(#names, 1), labels = {}, traces = { [""] = words_for(result.inputs) } }
  local folder = runs.common_folder(names)
  for i, name in ipairs(names) do
    all.labels[name] = text.printable(folder and name:sub(#folder + 2) or name)
    if i <= LISTED then
      all.traces[all.labels[name]] = quoted(name)
    end
  end
  return all
end

return runs
