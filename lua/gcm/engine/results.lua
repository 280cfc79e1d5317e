-- The result of the last gcm_finish: what the gcm_result_* functions call.
local assemble = require "gcm.result.assemble"
local failure = require "gcm.script.failure"
local coverage = require "gcm.result.coverage"
local names = require "gcm.result.names"
local session = require "gcm.engine.session"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local results = {}

---@return gcm.Result
local function current()
  return session.result or failure.usage("there is no result; call gcm_finish first")
end

---@param result gcm.Result
---@param budget gcm.Budget
---@return gcm.Verdict
local function judge(result, budget)
  local verdict, why = require("gcm.result.budget").check(result, budget, session.settings.allow_loss)
  return verdict or failure.usage("%s", why)
end

---Makes a state the engine's result.
---@param state gcm.State
function results.publish(state)
  local conclusions = state.runs[2] and state.concluding[1] and require "gcm.engine.conclusions"(state)
  local result = assemble(state, session.settings, conclusions)
  for i, budget in ipairs(session.settings.budgets) do
    result.budgets = result.budgets or {}
    result.budgets[i] = judge(result, budget)
  end
  session.finished, session.result = state, result
end

---@return integer
function results.scope_count()
  return #current().results
end

---@param name string
---@param index integer
---@return number
function results.value(name, index)
  local scope = current().results[index + 1] or failure.usage("the result has no scope %d", index)
  local entry, why = scope.values[name], names.why_missing(scope, name)
  if why then
    failure.raise(failure.MISSING, "%s is missing: %s", name, why)
  elseif not entry then
    local hint = failure.suggest(tostring(name), tables.sorted_keys(scope.values))
    failure.usage("the result has no value `%s`%s", name, hint)
  end
  return entry.value or failure.raise(failure.NULL, "%s has no value, since nothing was added to it", name)
end

local STATUS_OF = { fail = failure.OVER_BUDGET, unknown = failure.BAD_INPUT }

---@param budget_text string
function results.check(budget_text)
  local budget, why = require("gcm.result.budget").parse(budget_text or "")
  local verdict = judge(current(), budget or failure.usage("%s", why))
  if STATUS_OF[verdict.outcome] then
    failure.raise(STATUS_OF[verdict.outcome], "%s", verdict.message)
  end
end

---@param result gcm.Result
local function check_fed(result)
  local total = result.results[1]
  if coverage.has_values(result) then
    return
  end
  local lines, seen, asked = {}, {}, {}
  for _, declaration in ipairs(result.instruments) do
    local why = total.missing[declaration.name]
    if why and not seen[why] then
      seen[why] = true
      lines[#lines + 1] = why:gsub("^%l", string.upper):gsub("%.?$", ".", 1)
    end
  end
  for i, metric in ipairs(result.metrics) do
    asked[i] = metric.name
  end
  tables.append(lines, total.notes)
  local subject = #session.finished.runs == 1 and session.finished.runs[1].name .. " cannot" or "no trace can"
  failure.input(
    "%s feed %s.\n  %s",
    subject,
    asked[1] and table.concat(asked, " or ") or "any shipped metric",
    table.concat(lines, "\n  ")
  )
end

---Raises what `gcm run` would exit with.
function results.status()
  local result = current()
  check_fed(result)
  for _, outcome in ipairs({ "fail", "unknown" }) do
    local messages = {}
    for _, verdict in ipairs(result.budgets or {}) do
      if verdict.outcome == outcome then
        table.insert(messages, verdict.message)
      end
    end
    if messages[1] then
      failure.raise(STATUS_OF[outcome], "%s", table.concat(messages, "\n"))
    end
  end
  local unread = #tables.filter(result.inputs, function(input)
    return input.error
  end)
  if unread > 0 then
    failure.input("%s could not be read; the result covers the others", text.counted(unread, "trace"))
  end
  local loss = session.settings.strict and coverage.loss(result)
  if loss then
    failure.input("%s, which --strict does not accept", loss)
  end
end

---@param visit fun(result: gcm.Result)
function results.walk(visit)
  visit(current())
end

local BLOCK_SIZE = 64 * 1024

---@param format string
---@param write fun(text: string)
function results.write(format, write)
  local writer, why = require("gcm.formats").find(format or "")
  require("gcm.engine.finishing").make_room()
  local parts, size = {}, 0
  local function flush()
    if parts[1] then
      write(table.concat(parts))
    end
    parts, size = {}, 0
  end
  local context = setmetatable({ state = session.finished }, { __index = session.settings })
  ---@cast context gcm.WriterOptions
  local problem = (writer or failure.usage("%s", why))(current(), function(part)
    -- A large part is not copied.
    if #part >= BLOCK_SIZE then
      flush()
      return write(part)
    end
    parts[#parts + 1], size = part, size + #part
    if size >= BLOCK_SIZE then
      flush()
    end
  end, context)
  if problem then
    failure.usage("%s", problem)
  end
  flush()
end

return results
