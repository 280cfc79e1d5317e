-- The grammar of counter names, which is perf's: NAME[:MODIFIERS], NAME/TERMS/[MODIFIERS] and
-- PMU/TERMS/[MODIFIERS], in lists with commas and {groups}. It needs no knowledge of the machine.
local catalogue = require "gcm.counters.catalogue"

local spelling = {}

---@class gcm.CounterSpelling
---@field head string the counter, or the PMU that the terms are for
---@field terms {key: string, value?: string}[]
---@field modifiers string

local MODIFIERS = "[ukhpPGHSDIWe]+"

---@param text string
---@return string name
---@return string modifiers
local function split_modifiers(text)
  local name, modifiers = text:match("^(.+):(" .. MODIFIERS .. ")$")
  return name or text, modifiers or ""
end

---@param text string
---@return gcm.CounterSpelling
function spelling.read(text)
  local head, inside, modifiers = text:match("^([^/]+)/(.*)/:?(%a*)$")
  if not head then
    head, modifiers = split_modifiers(text)
    return { head = head, terms = {}, modifiers = modifiers }
  end
  local before
  head, before = split_modifiers(head)
  local read = { head = head, terms = {}, modifiers = before .. modifiers }
  for term in inside:gmatch("[^,%s]+") do
    local key, value = term:match("^([^=]*)=(.*)$")
    if not key then
      key, modifiers = split_modifiers(term)
      read.modifiers = read.modifiers .. modifiers
    end
    table.insert(read.terms, { key = key, value = value })
  end
  return read
end

---Splits at the commas that are outside braces and slashes.
---@param text string
---@return string[]
function spelling.split(text)
  local parts, from, depth, in_terms = {}, 1, 0, false
  for at, mark in text:gmatch("()([{}/,])") do
    if mark == "/" then
      in_terms = not in_terms
    elseif mark ~= "," then
      depth = depth + (mark == "{" and 1 or -1)
    elseif depth == 0 and not in_terms then
      table.insert(parts, text:sub(from, at - 1):match("^%s*(.-)%s*$"))
      from = at + 1
    end
  end
  table.insert(parts, text:sub(from):match("^%s*(.-)%s*$"))
  return parts
end

---The catalogue's entry for `cycles` or `cpu_core/cycles/`, with the word that named it.
---@param read gcm.CounterSpelling
---@return gcm.CatalogueEntry?
---@return string
function spelling.entry(read)
  local first = read.terms[1]
  local word = not catalogue.find(read.head) and first and not first.value and first.key or read.head
  return catalogue.find(word), word
end

---@param text string
---@param period integer
---@return string
function spelling.with_period(text, period)
  local terms, modifiers = text:match("^(.*/.*)/(:?%a*)$")
  if terms then
    return ("%s,period=%d/%s"):format(terms, period, modifiers)
  end
  local name
  name, modifiers = split_modifiers(text)
  return ("%s/period=%d/%s"):format(name, period, modifiers)
end

---What a recorded name stands for; this is `gcm.counter`.
---@param text string
---@return gcm.CounterDescription
function spelling.describe(text)
  local read = spelling.read(text)
  local entry, word = spelling.entry(read)
  local modes = read.modifiers:gsub("[^ukh]", "")
  modes = modes == "" and "" or ":" .. modes
  local known = entry or catalogue.assume(text, "specific")
  return {
    name = entry and word .. modes or text,
    generic = entry and entry.name,
    pmu = word ~= read.head and read.head or nil,
    modes = modes,
    unit = known.unit,
    better = known.better,
    period = known.period,
    minimum_period = known.minimum_period,
  }
end

return spelling
