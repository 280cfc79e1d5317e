local Output = require "gcm.cli.output"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local json = require "gcm.json"
local text = require "gcm.util.text"
local units = require "gcm.util.units"

local SECTIONS = {
  { "uniform", "Uniform events" },
  { "raw", "Raw events" },
  { "auxiliary", "Bookkeeping records" },
}
local SHOWN_UNITS = { ns = true, time = true, bytes = true, address = true }

---@param page gcm.Page
---@param event {name: string, count: integer, fields: gcm.FieldInfo[]}
local function write_event(page, event)
  local fields = {}
  for i, field in ipairs(event.fields) do
    fields[i] = field.name .. (SHOWN_UNITS[field.unit] and ":" .. field.unit or "")
  end
  page:line(("%11s  %s"):format(units.format(event.count, "count"), text.printable(event.name)))
  if fields[1] then
    page:paragraph(text.printable(table.concat(fields, " ")), (" "):rep(15), "faint")
  end
end

---@param page gcm.Page
---@param listing table
---@param all? boolean
local function write_listing(page, listing, all)
  for _, input in ipairs(listing.inputs) do
    page:line(
      text.printable(("%s: %s, %s"):format(input.path, input.kind, text.counted(input.events, "event")))
    )
  end
  page:line(
    listing.wall and "It covers " .. units.format(listing.wall, "ns") .. "." or "It has no time stamps."
  )
  local absent = 0
  for _, section in ipairs(SECTIONS) do
    local heading = "\n" .. page:styled("title", section[2]) .. "\n"
    for _, event in ipairs(listing.events) do
      if event.origin == section[1] and (all or event.count > 0) then
        page.write(heading)
        write_event(page, event)
        heading = ""
      elseif event.origin == section[1] then
        absent = absent + 1
      end
    end
  end
  page:line("\nEvery event also has: event time pid tid cpu comm stack.")
  if absent > 0 then
    page:line(("--all adds %s that could have come but did not."):format(text.counted(absent, "type")))
  end
end

---@type gcm.Command
return {
  examples = { "gcm events trace.data", "gcm events recording.jfr --format json" },
  define = function(parser)
    parser:usage("Usage: gcm events TRACE... [FLAG]...")
    parser:argument("traces", "The files of one recording."):args("+"):argname("TRACE")
    parser:flag("--all", "Also list the types of which none came.")
    flags.define_text_or_json(parser)
    flags.define_output(parser)
    engines.define_reading(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    local output <close> = Output.open(args.output, args.traces)
    local listing = engines.ask(engine, "events", args.traces)
    if args.format == "json" then
      output:writer()(json.encode(listing, { path = -1, name = -1 }) .. "\n")
    else
      write_listing(output:page(), listing, args.all)
    end
    output:commit()
    console.warn(listing.warnings)
    return engines.interrupted_status()
  end,
}
