-- Things that pass or fail, in the two formats that test runners read.
local coverage = require "gcm.result.coverage"
local json = require "gcm.json"
local markup = require "gcm.formats.markup"
local text = require "gcm.util.text"

---@alias gcm.Check {name: string, outcome: "pass"|"fail"|"error"|"skip", message: string}

local checks = {}

---A check per budget and per unreadable trace; without budgets, one per metric: could it be measured?
---@param result gcm.Result
---@return gcm.Check[]
function checks.of(result)
  local list, total = {}, result.results[1]
  for i, verdict in ipairs(result.budgets or {}) do
    list[i] = {
      name = verdict.budget,
      outcome = verdict.outcome == "unknown" and "error" or verdict.outcome,
      message = verdict.message,
    }
  end
  local measured, reasons = coverage.measured_metrics(total, result.instruments), {}
  for _, declaration in ipairs(result.instruments) do
    reasons[declaration.metric] = reasons[declaration.metric] or total.missing[declaration.name]
  end
  for _, metric in ipairs(result.budgets and {} or result.metrics) do
    local why = not measured[metric.name] and reasons[metric.name]
    local outcome = "pass"
    if why then
      outcome = next(measured) and "skip" or "error"
    end
    table.insert(list, { name = metric.name, outcome = outcome, message = why or "measured" })
  end
  for _, input in ipairs(result.inputs) do
    if input.error then
      table.insert(list, { name = "read " .. input.path, outcome = "error", message = input.error })
    end
  end
  return list
end

local ELEMENTS = { fail = "failure", error = "error", skip = "skipped" }

---@param list gcm.Check[]
---@param warnings string[]
---@param write fun(text: string)
function checks.junit(list, warnings, write)
  local counts = { fail = 0, error = 0, skip = 0, pass = 0 }
  for _, check in ipairs(list) do
    counts[check.outcome] = counts[check.outcome] + 1
  end
  local totals = ('tests="%d" failures="%d" errors="%d"'):format(#list, counts.fail, counts.error)
  write(('<?xml version="1.0" encoding="UTF-8"?>\n<testsuites %s>\n'):format(totals))
  write(('  <testsuite name="gcm" %s skipped="%d">\n'):format(totals, counts.skip))
  for _, check in ipairs(list) do
    local element, message = ELEMENTS[check.outcome], markup.xml(check.message)
    write(('    <testcase classname="gcm" name="%s">\n'):format(markup.xml(text.printable(check.name))))
    if element then
      write(('      <%s message="%s">%s</%s>\n'):format(element, message:match("[^\n]*"), message, element))
    else
      write(("      <system-out>%s</system-out>\n"):format(message))
    end
    write("    </testcase>\n")
  end
  write(("    <system-err>%s</system-err>\n"):format(markup.xml(table.concat(warnings, "\n"))))
  write("  </testsuite>\n</testsuites>\n")
end

---It says version 13, since many a `prove` refuses 14.
---@param list gcm.Check[]
---@param warnings string[]
---@param write fun(text: string)
function checks.tap(list, warnings, write)
  write(("TAP version 13\n1..%d\n"):format(#list))
  for number, check in ipairs(list) do
    local failed = check.outcome == "fail" or check.outcome == "error"
    local skip = check.outcome == "skip" and " # SKIP " .. text.printable(check.message) or ""
    write(
      ("%sok %d - %s%s\n"):format(
        failed and "not " or "",
        number,
        text.printable(check.name):gsub("[\\#]", "\\%0"),
        skip
      )
    )
    if check.outcome ~= "skip" then
      write(("  ---\n  message: %s\n  ...\n"):format(json.encode(text.printable_lines(check.message))))
    end
  end
  for _, warning in ipairs(warnings) do
    write(("# warning: %s\n"):format(text.printable(warning)))
  end
end

return checks
