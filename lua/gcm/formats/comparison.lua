-- The formats of a comparison.
local Page = require "gcm.formats.text.page"
local markup = require "gcm.formats.markup"
local text = require "gcm.util.text"
local units = require "gcm.util.units"
local words = require "gcm.compare.words"

---@alias gcm.ComparisonContext {color?: boolean, width?: integer, base: gcm.Result[], new: gcm.Result[]}

---@alias gcm.ComparisonWriter fun(c: gcm.Comparison, write: fun(s: string), context: gcm.ComparisonContext)

---@type table<string, gcm.ComparisonWriter>
local writers = {}

local STYLES = {
  worse = "bad",
  better = "good",
  untested = "warning",
  missing = "warning",
  same = "faint",
  context = "faint",
}

function writers.text(comparison, write, context)
  local page, columns, rows = Page.new(write, context), {}, {}
  for i, heading in ipairs(words.HEADINGS) do
    columns[i] = { heading = heading, left = heading == "", style = heading == "interval" and "faint" or nil }
  end
  for i, change in ipairs(comparison.changes) do
    rows[i] = words.cells(change)
    rows[i][#columns] = page:styled(STYLES[change.verdict], rows[i][#columns])
  end
  local first = comparison.changes[1]
  page:line(page:styled("faint", ("base: %s (n = %d)"):format(text.printable(comparison.base), first.base.n)))
  page:line(
    page:styled(
      "faint",
      ("new:  %s (n = %d)"):format(text.printable(comparison.new), first.new and first.new.n or 0)
    )
  )
  if comparison.window then
    local method = "Each figure is the mean over windows of %s, so a max is that of a usual window."
    page:line(page:styled("faint", method:format(units.format(comparison.window, "ns"))))
  end
  page:line()
  page:grid(columns, rows, "  ")
  page:line()
  page:paragraph(words.conclusion(comparison), "", comparison.regressions > 0 and "bad" or "title")
end

function writers.json(comparison, write)
  write(require("gcm.json").encode(comparison, { format = -2, name = -1, changes = 1 }) .. "\n")
end

function writers.markdown(comparison, write)
  local rows = {}
  for i, change in ipairs(comparison.changes) do
    rows[i] = words.cells(change)
  end
  local headline, rest = words.conclusion(comparison):match("^(.-%.)%f[ %z] ?(.*)")
  write(("### %s\n\n"):format(markup.markdown(headline)))
  if rest ~= "" then
    write(markup.markdown(rest) .. "\n\n")
  end
  write(("Base: %s. New: %s.\n\n"):format(markup.markdown(comparison.base), markup.markdown(comparison.new)))
  write(markup.markdown_table(words.HEADINGS, rows))
  write(markup.markdown_list(comparison.warnings, "Warning: "))
end

function writers.html(comparison, write, context)
  require("gcm.formats.html.document").comparison(comparison, context.base, context.new, write)
end

local OUTCOMES = { worse = "fail", untested = "skip", missing = "skip", context = "skip" }

---@param comparison gcm.Comparison
---@return gcm.Check[]
local function checks_of(comparison)
  local checks = {}
  for i, change in ipairs(comparison.changes) do
    local message = (change.verdict == "untested" and "too few runs: " or "") .. words.sentence(change)
    checks[i] =
      { name = words.cells(change)[1], outcome = OUTCOMES[change.verdict] or "pass", message = message }
  end
  return checks
end

function writers.junit(comparison, write)
  require("gcm.formats.checks").junit(checks_of(comparison), comparison.warnings, write)
end

function writers.tap(comparison, write)
  require("gcm.formats.checks").tap(checks_of(comparison), comparison.warnings, write)
end

return writers
