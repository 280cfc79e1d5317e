-- The result for people: what was read, what was found, the figures and the budgets.
local Page = require "gcm.formats.text.page"
local text = require "gcm.util.text"
local write_findings = require "gcm.formats.text.findings"
local write_inputs = require "gcm.formats.text.inputs"

local FINDINGS_IN_OVERVIEW = 6
local FINDINGS_IN_FULL = 40
local VERDICT_STYLES = { pass = "good", fail = "bad", unknown = "warning" }

---A report has every metric, so it is short unless more is asked for. --rows and --by ask for more.
---@param options gcm.WriterOptions
---@return boolean
local function wants_overview(options)
  return options.report == true and not (options.full or options.rows or next(options.by))
end

---@type gcm.Writer
return function(result, write, options)
  local page = Page.new(write, options)
  write_inputs(page, result)
  if wants_overview(options) then
    write_findings(page, result, FINDINGS_IN_OVERVIEW)
    require "gcm.formats.text.overview"(page, result)
  else
    write_findings(page, result, options.rows or FINDINGS_IN_FULL)
    require "gcm.formats.text.metrics"(page, result, options.rows)
  end
  if result.budgets then
    page:line()
    for _, verdict in ipairs(result.budgets) do
      local first_line = text.printable(verdict.message:match("[^\n]*"))
      page:line(page:styled(VERDICT_STYLES[verdict.outcome], first_line))
    end
  end
end
