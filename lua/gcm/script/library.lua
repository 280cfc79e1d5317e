-- Finds metrics, adapters and sources: the shipped ones, and users' own on GCM_PATH.
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local native = require "gcm.native.engine"
local sandbox = require "gcm.script.sandbox"
local tables = require "gcm.util.tables"

local library = {}

---@param prefix string
---@return string[] the embedded modules right below it, without the prefix
local function shipped_names(prefix)
  local names = {}
  for _, module in ipairs(native.embedded_names(prefix)) do
    local name = module:sub(#prefix + 1)
    if not name:find(".", 1, true) then
      table.insert(names, name)
    end
  end
  return names
end

---@param action function
local function as_shipped(action)
  local before = #definitions.all
  action()
  for i = before + 1, #definitions.all do
    definitions.all[i].shipped = true
  end
end

---@param entry string a directory or a file
local function load_own(entry)
  local kind = files.stat(entry)
  if kind == "file" then
    sandbox.run_file(entry)
    return
  end
  local names = files.list(entry) or {}
  table.sort(names)
  for _, name in ipairs(names) do
    if name:find("^[^.].*%.lua$") and not name:find("_spec%.lua$") then
      sandbox.run_file(entry .. "/" .. name)
    end
  end
end

---The metrics on GCM_PATH by name, once it is loaded.
---@type table<string, gcm.Defined>?
local own_metrics

---@return table<string, gcm.Defined>
local function load_all()
  if own_metrics then
    return own_metrics
  end
  -- An empty entry does not mean the current directory.
  sandbox.search_path = {}
  for entry in (os.getenv("GCM_PATH") or ""):gmatch("[^:]+") do
    table.insert(sandbox.search_path, entry)
  end
  for _, entry in ipairs(sandbox.search_path) do
    load_own(entry)
  end
  own_metrics = {}
  for _, metric in ipairs(definitions.of_kind("metric")) do
    own_metrics[metric.name] = metric
  end
  return own_metrics
end

---Loads GCM_PATH, whose scripts may declare events.
function library.prepare()
  load_all()
end

---@param module string
---@return gcm.Defined
local function shipped(module)
  load_all()
  as_shipped(function()
    require(module)
  end)
  return package.loaded[module]
end

---@type string[]?
local source_names
local sources_loaded = 0

---Users' own sources, and then the shipped ones, each of which is loaded only when it is reached.
---@return fun(): gcm.Defined?
function library.sources()
  load_all()
  source_names = source_names or shipped_names("gcm.sources.")
  local known, index = definitions.of_kind("source"), 0
  return function()
    index = index + 1
    while not known[index] and source_names[sources_loaded + 1] do
      shipped("gcm.sources." .. source_names[sources_loaded + 1])
      sources_loaded = sources_loaded + 1
      known = definitions.of_kind("source")
    end
    return known[index]
  end
end

---@param kinds? string[] that an adapter is for
---@param present table<string, true> the kinds of the inputs; pushed events may imitate any
---@return boolean
local function fits(kinds, present)
  for _, kind in ipairs(kinds or {}) do
    if present[kind] then
      return true
    end
  end
  return not kinds or present.events == true
end

---@param present table<string, true> the kinds of a recording's inputs
---@return gcm.Defined[] adapters by name
function library.adapters(present)
  local kinds_of, fitting = require "gcm.script.adapter_kinds", {}
  for _, name in ipairs(shipped_names("gcm.adapters.")) do
    if fits(kinds_of[name], present) then
      shipped("gcm.adapters." .. name).options.kinds = kinds_of[name]
    end
  end
  for _, adapter in ipairs(definitions.of_kind("adapter")) do
    if fits(adapter.options.kinds, present) then
      table.insert(fitting, adapter)
    end
  end
  table.sort(fitting, function(a, b)
    return a.name < b.name
  end)
  return fitting
end

-- Findings first, then their details; metrics that are not listed follow by name.
local READING_ORDER = "stalls diagnose pause why gc gc-cost gc-cpu phases mmu alloc heap memory "
  .. "duration threads sched-latency blocked"

---@return string[]
local function shipped_metric_names()
  local names = {}
  for name in READING_ORDER:gmatch("%S+") do
    table.insert(names, name)
  end
  for _, name in ipairs(shipped_names("metrics.")) do
    if not tables.find(names, name) then
      table.insert(names, name)
    end
  end
  return names
end

---@param name string
---@return boolean
function library.is_shipped_name(name)
  return tables.find(shipped_names("metrics."), name) ~= nil
end

---@return string[]
function library.metric_names()
  local names, own = shipped_metric_names(), load_all()
  for _, name in ipairs(tables.sorted_keys(own)) do
    if not library.is_shipped_name(name) then
      table.insert(names, name)
    end
  end
  return names
end

---@type table<string, gcm.Defined>
local shipped_metrics = {}

---@param name string
---@return gcm.Defined?
local function shipped_metric(name)
  local chunk = not shipped_metrics[name] and native.load_embedded("metrics." .. name, sandbox.environment())
  if chunk then
    as_shipped(function()
      shipped_metrics[name] = chunk()
    end)
  end
  return shipped_metrics[name]
end

---@param name string
---@return gcm.Defined? metric the one on GCM_PATH, else the shipped one
function library.metric_named(name)
  return load_all()[name] or shipped_metric(name)
end

---@return gcm.Defined[]
function library.shipped_metrics()
  load_all()
  local metrics = {}
  for i, name in ipairs(shipped_metric_names()) do
    metrics[i] = shipped_metric(name)
  end
  return metrics
end

---@param name string a metric's name, a path, or what to call `source`
---@param source? string
---@return gcm.Defined[] metrics none, for a script that defines only adapters or sources
function library.load(name, source)
  load_all()
  if not source and not name:find("%.lua$") and not name:find("/", 1, true) then
    local metric = library.metric_named(name)
    if not metric then
      local hint = failure.suggest(name, library.metric_names())
      failure.usage("there is no metric `%s`%s, and `gcm list` shows them all", name, hint)
    end
    return { metric }
  end
  -- The manual calls the shipped metrics by their paths in the checkout.
  local stem = name:gsub("^%./", ""):match("^metrics/([^/.]+)%.lua$")
  if stem and not source and not files.stat(name) and shipped_metric(stem) then
    return { shipped_metric(stem) }
  end
  local list
  if source then
    list = sandbox.run_text(name, source)
  else
    list = sandbox.run_file(name)
  end
  if type(list) ~= "table" or list.kind then
    list = { list }
  end
  local metrics = {}
  for _, definition in ipairs(list) do
    if type(definition) == "table" and definition.kind == "metric" then
      table.insert(metrics, definition)
    end
  end
  if type(list[1]) ~= "table" or not list[1].kind then
    failure.usage("%s: defines no metric; end it with `return gcm.metric(name, description, function)`", name)
  end
  return metrics
end

return library
