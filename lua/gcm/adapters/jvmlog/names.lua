-- What the names in a JVM's log say about a pause or a cycle.
local memo = require "gcm.util.memo"

local names = {}

---@class gcm.jvmlog.Meaning
---@field name string without the reason
---@field reason? string
---@field generation? 0|2 of the collection that the pause is; nil if it is part of a concurrent cycle
---@field is_mixed boolean
---@field starts_cycle boolean
---@field may_be_mark boolean without details, CMS's two marks are a bare "GC" with one size instead of two

-- The pauses that are a whole collection. G1 calls one "Pause Initial Mark" in JDK 9 and 10, with a
-- reason; without one it is CMS's.
local COLLECTIONS = {
  { "^Pause Young", 0 },
  { "^Pause Mixed", 0 },
  { "^Pause Initial Mark %(", 0 },
  { "^Pause Full", 2 },
  { "^Pause Degenerated GC %(Young", 0 },
  { "^Pause Degenerated", 2 },
  { "^Full GC", 2 },
  { "^GC pause", 0 },
  { "^GC %(CMS Initial Mark%)" },
  { "^GC %(CMS Final Remark%)" },
  { "^GC %(", 0 },
  { "^GC$", 0 },
}

-- Words in parentheses that describe a pause, as against the one that gives its reason.
local QUALIFIERS = {
  "^Normal$",
  "^Concurrent Start$",
  "^Concurrent End$",
  "^Prepare Mixed$",
  "^[Mm]ixed$",
  "^young$",
  "^partial$",
  "^initial%-mark$",
  "^to%-space",
  "^Evacuation Failure",
}

---@param words string
---@return boolean
local function is_qualifier(words)
  for _, pattern in ipairs(QUALIFIERS) do
    if words:find(pattern) then
      return true
    end
  end
  return false
end

---@param text string
---@return string name
---@return string? reason
function names.split(text)
  for from, group, to in text:gmatch("() (%b())()") do
    if not is_qualifier(group:sub(2, -2)) then
      return text:sub(1, from - 1) .. text:sub(to), group:sub(2, -2)
    end
  end
  return text, nil
end

---@type table<string, gcm.jvmlog.Meaning>
names.pauses = memo(function(text)
  local meaning = { name = text }
  for _, collection in ipairs(COLLECTIONS) do
    if text:find(collection[1]) then
      meaning.generation = collection[2]
      break
    end
  end
  if meaning.generation and not text:find("^Pause Degenerated") then
    meaning.name, meaning.reason = names.split(text)
  end
  meaning.is_mixed = text:find("%([Mm]ixed%)") ~= nil or text:find("^Pause Mixed") ~= nil
  meaning.starts_cycle = text:find("%(initial%-mark%)") ~= nil or text:find("%(CMS Initial Mark%)") ~= nil
  meaning.may_be_mark = text == "GC"
  return meaning
end)

-- G1 logs its whole cycle like one more concurrent phase.
names.WHOLE_CYCLES =
  { ["Concurrent Cycle"] = true, ["Concurrent Mark Cycle"] = true, ["Concurrent Undo Cycle"] = true }

local LAST_PHASES = {
  "^Concurrent Reset$",
  "^Concurrent reset after collect",
  "^CMS%-concurrent%-reset$",
  "^concurrent%-cleanup$",
}

---What the name of a start line or a phase says.
---@type table<string, {is_concurrent: boolean, is_young: boolean, is_last: boolean}>
names.traits = memo(function(name)
  local is_last = names.WHOLE_CYCLES[name] == true
  for _, pattern in ipairs(LAST_PHASES) do
    is_last = is_last or name:find(pattern) ~= nil
  end
  return {
    is_concurrent = (name:find("^[Cc]oncurrent") or name:find("^CMS%-")) ~= nil,
    is_young = (name:find("%(Young%)") or name:find("^y: ")) ~= nil,
    is_last = is_last,
  }
end)

---Without the uptimes that JDK 11 adds: "Concurrent Mark (2.317s, 2.483s)".
---@type table<string, string>
names.phases = memo(function(text)
  return (text:gsub(" %([%d.,s ]+%)$", ""))
end)

return names
