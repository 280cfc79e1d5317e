-- A summary for a pull request: budgets and findings first, tables folded away.
local display = require "gcm.result.display"
local findings = require "gcm.result.findings"
local markup = require "gcm.formats.markup"
local tables = require "gcm.util.tables"

local MARKS = { pass = "passed", fail = "FAILED", unknown = "UNKNOWN" }
local SHOWN_ROWS = 10

---@param result gcm.Result
---@param metric string
---@return string
local function values_table(result, metric)
  local total, rows, has_spread = result.results[1], {}, next(result.summary) ~= nil and not result.summaries
  for _, name in ipairs(display.value_order(result, metric)) do
    local entry, spread = total.values[name], result.summary[name]
    if entry then
      local row = { display.name(name), display.cell(entry.value, entry.unit) }
      row[3] = display.cell(spread and spread.median, entry.unit)
      row[4] = spread
          and display.cell(spread.low, entry.unit) .. " – " .. display.cell(spread.high, entry.unit)
        or "-"
      table.insert(rows, row)
    end
  end
  local headings = has_spread and { "", "all", "median", "interval" } or { "", "value" }
  return rows[1] and markup.markdown_table(headings, rows) or ""
end

---@param result gcm.Result
---@param declaration gcm.Declaration
---@param rows table[]
---@param count integer of all rows, kept or not
---@param limit integer
---@return string
local function folded_table(result, declaration, rows, count, limit)
  local columns, headings, cells = display.columns(declaration, rows), {}, {}
  for i = 1, math.min(#rows, limit) do
    cells[i] = {}
    for j, column in ipairs(columns) do
      headings[j] = column.name
      cells[i][j] = display.cell_in(result, rows[i][column.name], column.unit)
    end
  end
  local title = markup.xml(declaration.name)
    .. (count > limit and (" (%d of %d rows)"):format(limit, count) or "")
  return ("<details><summary>%s</summary>\n\n%s</details>\n\n"):format(
    title,
    markup.markdown_table(headings, cells)
  )
end

---@param result gcm.Result
---@return string[] sentences the findings by rank, and then the notes
local function sentences_of(result)
  local sentences = {}
  for index, finding in ipairs(findings.ranked(result)) do
    local input = finding.input and finding.input .. ": " or ""
    sentences[index] = input .. finding.evidence .. (finding.advice and " " .. finding.advice or "")
  end
  return tables.append(sentences, result.results[1].notes)
end

---@type gcm.Writer
return function(result, write, options)
  local total, verdicts = result.results[1], {}
  for i, verdict in ipairs(result.budgets or {}) do
    verdicts[i] = { verdict.budget, MARKS[verdict.outcome], verdict.message:match("^[^:]*: ([^\n]*)") }
  end
  write(verdicts[1] and markup.markdown_table({ "budget", "outcome", "" }, verdicts) or "")
  write(markup.markdown_list(sentences_of(result), "Finding: "))
  write(markup.markdown_list(result.warnings, "Warning: "))
  for _, metric in ipairs(result.metrics) do
    write(("### %s\n\n"):format(markup.markdown(metric.name .. ": " .. metric.description)))
    write(values_table(result, metric.name))
    local gaps = {}
    for _, declaration in ipairs(result.instruments) do
      local own = declaration.metric == metric.name
      local rows, why = total.tables[declaration.name], total.missing[declaration.name]
      if own and why then
        table.insert(gaps, declaration.name .. ", as " .. why)
      end
      if own and rows and rows[1] and not declaration.findings then
        local count = display.row_count(total, declaration.name)
        write(folded_table(result, declaration, rows, count, options.rows or SHOWN_ROWS))
      end
    end
    write(markup.markdown_list(gaps, "Missing: "))
  end
end
