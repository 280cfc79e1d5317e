-- gcm.runtime: what a script says about a language runtime, beside its source and its adapter.
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local shipped = require "gcm.util.runtimes"
local tables = require "gcm.util.tables"

local runtime = {}

local KEYS = { "title", "reported_as", "program", "library", "files", "environment", "threads", "advice" }
local ROLES = { pause = true, concurrent = true, both = true }

---@param value any
---@return boolean
local function is_text(value)
  return type(value) == "string" and not value:find("%z")
end

---@param value any
---@return boolean
local function is_pattern(value)
  -- Lua finds a fault in a pattern only when a match gets that far, so the usual ones are looked for.
  local plain = is_text(value) and value:gsub("%%.", "x"):gsub("%[%^?.[^%]]*%]", "x")
  return plain and not plain:gsub("%b()", "x"):find("[%[%%()]") or false
end

-- For each key that holds a table: whether an entry is right, and what it should look like.
local ENTRIES = {
  files = {
    check = function(name, text)
      return is_text(name) and name:find("^%w[%w_-]*%.[%w_.-]+$") and type(text) == "string"
    end,
    form = '["NAME.EXTENSION"] = text',
  },
  environment = {
    check = function(name, value)
      local is_addition = type(value) == "table" and is_text(value.add) and is_text(value.separator or "")
      return is_text(name) and name:find("^[%a_][%w_]*$") and (is_text(value) or is_addition)
    end,
    form = 'VARIABLE = text, or VARIABLE = {add = text, separator = " "}',
  },
  threads = {
    check = function(pattern, role)
      return is_pattern(pattern) and ROLES[role]
    end,
    form = '[PATTERN] = "pause", "concurrent" or "both"',
  },
  advice = {
    check = function(cause, text)
      return is_text(cause) and is_text(text)
    end,
    form = "CAUSE = text",
  },
}

---@param value any
---@return any copy that the script cannot change afterwards
local function copied(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = tables.copy(value)
  for key, entry in pairs(copy) do
    copy[key] = type(entry) == "table" and { add = entry.add, separator = entry.separator } or entry
  end
  return copy
end

---@param name string
---@param description gcm.RuntimeDescription
---@return gcm.Defined
function runtime.define(name, description)
  local is_name = is_text(name) and name:find("^%l[%l%d_-]*$") and name ~= "none"
  failure.expect(is_name and type(description) == "table", "gcm.runtime takes a lower-case name and a table")
  local checked = { title = name }
  for key, given in next, description do
    local value, entries = copied(given), ENTRIES[key]
    if not tables.find(KEYS, key) then
      failure.expect(false, "gcm.runtime has no key `%s`%s", key, failure.suggest(tostring(key), KEYS))
    elseif entries then
      failure.expect(type(value) == "table", "`%s` is a table of %s", key, entries.form)
      for entry, content in pairs(value) do
        failure.expect(entries.check(entry, content), "`%s` in `%s` is not %s", entry, key, entries.form)
      end
    elseif key == "program" then
      failure.expect(is_pattern(value), "`program` is a Lua pattern")
    else
      failure.expect(is_text(value), "`%s` is a text", key)
    end
    checked[key] = value
  end
  return definitions.add { kind = "runtime", name = name, options = checked, build = function() end }
end

---@return table<string, gcm.RuntimeDescription> those that scripts have defined, by name
function runtime.own()
  local own = {}
  for _, definition in ipairs(definitions.of_kind("runtime")) do
    own[definition.name] = definition.options
  end
  return own
end

---@return table<string, gcm.RuntimeDescription> by the name that their events have in `runtime`
function runtime.all()
  local all = {}
  for _, descriptions in ipairs({ shipped.SHIPPED, runtime.own() }) do
    for name, description in pairs(descriptions) do
      local copy = {}
      for key, value in pairs(description) do
        copy[key] = copied(value)
      end
      all[description.reported_as or name] = copy
    end
  end
  return all
end

return runtime
