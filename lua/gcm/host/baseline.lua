-- A test's saved result, which a later run of the test is held to.
local compare = require "gcm.compare"
local files = require "gcm.native.files"
local words = require "gcm.compare.words"

local baseline = {}

-- A runtime's own caches move a test's bytes by about this much from one run to the next.
local BYTES_OF_NOISE = 4096
local LONGEST_STEM = 180

---@param directory string
---@param test string
---@return string
local function path_of(directory, test)
  local stem = test:gsub("[^%w_.-]", function(byte)
    return ("%%%02X"):format(byte:byte())
  end)
  if #stem > LONGEST_STEM then
    -- A file's name is bounded, so a hash (FNV-1a) stands for the rest.
    local hash = 0xcbf29ce484222325
    for byte in test:gmatch(".") do
      hash = (hash ~ byte:byte()) * 0x100000001b3
    end
    stem = ("%s-%016x"):format(stem:sub(1, LONGEST_STEM), hash)
  end
  return ("%s/%s.json"):format(directory, stem)
end

---It raises errors.
---@param directory string
---@param test string
---@param result gcm.HostResult
function baseline.save(directory, test, result)
  files.make_directory(directory)
  local path = path_of(directory, test)
  local file, why = io.open(path .. ".new", "wb")
  local done
  if file then
    done, why = file:write(result:write("json"))
    done = file:close() and done and os.rename(path .. ".new", path)
  end
  if not done then
    error(("cannot save the baseline %s: %s"):format(path, why or "the write failed"), 0)
  end
end

---@param change gcm.Change
---@param threshold number
---@return boolean
local function has_more_bytes(change, threshold)
  local growth = change.new.median - change.base.median
  return growth > math.max(BYTES_OF_NOISE, threshold * change.base.median)
end

---Bytes repeat from run to run, so one measurement of them is enough. Other values need several.
---It raises errors.
---@param directory string
---@param test string
---@param result gcm.HostResult
---@param values? string[] the names to compare
---@return string[] failures
---@return string[] notes
function baseline.check(directory, test, result, values)
  local path = path_of(directory, test)
  local file <close> = io.open(path, "rb")
  if not file then
    return { ("there is no baseline %s; save one first, with GCM_SAVE_BASELINE"):format(path) }, {}
  end
  local base, why = require("gcm.result.result_file").read(file:read("a") or "")
  local comparison = compare({ base or error(path .. ": " .. why, 0) }, { result }, { values = values })
  local failures, notes = {}, {}
  for _, change in ipairs(comparison.changes) do
    local is_worse = change.verdict == "worse" or change.verdict == "missing"
    if change.unit == "bytes" and change.better ~= "higher" and change.new then
      is_worse = (is_worse or change.verdict == "untested") and has_more_bytes(change, comparison.threshold)
    elseif change.verdict == "untested" then
      local note = "%s was not held to the baseline, since it varies from run to run: repeat the test."
      table.insert(notes, note:format(change.name))
    end
    if is_worse then
      table.insert(failures, "worse than the baseline: " .. words.sentence(change))
    end
  end
  return failures, notes
end

return baseline
