-- The verbose GC log of OpenJ9, and of IBM's J9 from Java 6 R26 on, which is in XML.
local gcm = require "gcm"

local MARKS =
  { "www.ibm.com/j9/verbosegc", '<initialized id="', '<exclusive-start id="', '<exclusive-end id="' }

local options = {
  lines = MARKS,
  detect = function(line)
    return line:find("<verbosegc xmlns=") or line:find('<[%l-]+ id="%d+" timestamp="')
  end,
  stamps = { { '{}{at}<exclusive-{} id="{int}" timestamp="{date}"', "start", "number", "time" } },
}

return gcm.source("openj9-log", options, function(s)
  s:clock { advice = "OpenJ9's log has the local time without its zone, so it cannot be joined" }
  local elements = require("gcm.sources.openj9-log.elements")(s)
  local add_line = s:xml(elements.handlers)
  local function read(line, at)
    -- A line that holds the whole log begins with a declaration, which only a document may have.
    local is_sound = add_line(line:sub(line:match("^<%?xml.-%?>()", at) or at))
    if not is_sound and line:find("<exclusive-end ", 1, true) then
      elements.abandon_pause()
    elseif line:byte(-1) ~= (">"):byte() then
      s:more() -- a tag may go on in the next line
    end
  end
  s:on("<", read)
  s:finish(elements.finish)
end)
