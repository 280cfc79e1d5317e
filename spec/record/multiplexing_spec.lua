-- The kernel is imitated: few machines that run these specs have a PMU.
require "gcm.core"
local multiplexing = require "gcm.record.multiplexing"

describe("a counter that took turns on the PMU", function()
  it("is noted as having no total, unlike one that ran throughout", function()
    local written, times, close = "", { 1000, 1000, 600 }, nil
    local session = {
      loop = { after = function() end },
      say = function() end,
      at_close = function(_, callback)
        close = callback
      end,
      directory = {
        append = function(_, _, line)
          written = written .. line
        end,
      },
    }
    local rings = {
      time_running = function(_, index)
        return times[index]
      end,
    }
    local events = { { type = 1 }, { type = 0, name = "cycles" }, { type = 0, name = "branches" } }
    multiplexing.check(session, { events = events, rings = rings })
    close()
    assert.matches("^%d+ unavailable branches [^\n]* 60 %% of the time[^\n]*\n$", written)
  end)
end)
