-- What the command says on stderr, and how it stops.
local system = require "gcm.system"
local text = require "gcm.util.text"

local console = { USAGE = 2, BAD_INPUT = 3, COMMAND_FAILED = 4 }

local NO_MEMORY = 5
local QUIET_SECONDS = 0.5
local BAR_WIDTH = 24

local bar_is_shown = false

function console.clear_progress()
  if bar_is_shown then
    io.stderr:write("\r\27[K")
  end
  bar_is_shown = false
end

---A progress callback that draws a bar once reading takes long; nil unless stderr is a terminal.
---@return fun(done: integer, total: integer)?
function console.progress()
  local started = system.seconds()
  return system.terminal_width(2)
      and os.getenv("TERM") ~= "dumb"
      and function(done, total)
        if system.seconds() - started < QUIET_SECONDS then
          return
        end
        local share = total > 0 and math.min(done / total, 1)
        local filled = share and math.floor(share * BAR_WIDTH)
        local bar = filled
          and ("[%s%s] %3.0f %%  "):format(("#"):rep(filled), (" "):rep(BAR_WIDTH - filled), share * 100)
        io.stderr:write("\r\27[Kreading ", bar or "", require("gcm.util.units").format(done, "bytes"))
        bar_is_shown = true
      end
    or nil
end

---@param message string
function console.complain(message)
  console.clear_progress()
  io.stdout:flush()
  io.stderr:write("gcm: ", text.printable_lines(message), "\n")
end

local SHOWN_WARNINGS = 20

---@param warnings string[]
function console.warn(warnings)
  for i = 1, math.min(#warnings, SHOWN_WARNINGS) do
    console.complain("warning: " .. text.printable(warnings[i]))
  end
  if #warnings > SHOWN_WARNINGS then
    console.complain(
      ("and %s; --format json lists all"):format(text.counted(#warnings - SHOWN_WARNINGS, "more warning"))
    )
  end
end

---Ends the command, closing what it has open.
---@param status integer
---@param message? string for stderr
---@param output? string for stdout
function console.stop(status, message, output)
  error({ status = status == NO_MEMORY and console.BAD_INPUT or status, message = message, output = output })
end

---Like `assert`, but stops the command. It takes what a call into the engine returns.
---@param outcome any
---@param message? string
---@param status? integer wrong usage by default
---@return any outcome
function console.check(outcome, message, status)
  return outcome or console.stop(status or console.USAGE, message)
end

return console
