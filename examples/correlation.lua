-- Do collections take longer when more survives them? Both values are derived from a few sums, so they
-- are right for every window of `--by`, and for any number of runs together.
local gcm = require "gcm"

return gcm.metric("correlation", "How a collection's pause follows the heap that is left", function(m)
  local sums = m:sum("terms", "number", { by = "term", hidden = true })
  m:on("gc.collection", function(e)
    if e.heap_after and e.pause then
      local x, y = e.heap_after / 2 ^ 20, e.pause + 0.0
      for term, amount in pairs { n = 1, x = x, y = y, xx = x * x, xy = x * y, yy = y * y } do
        sums:add(amount, term)
      end
    end
  end)

  local function covariance(a, b)
    local total = {}
    for _, row in ipairs(sums:rows()) do
      total[row.term] = row.total
    end
    return total[a .. b] - total[a] * total[b] / total.n
  end
  m:derived("correlation", "number", function()
    return covariance("x", "y") / math.sqrt(covariance("x", "x") * covariance("y", "y"))
  end)
  m:derived("pause_per_mib", "ns", function()
    return covariance("x", "y") / covariance("x", "x")
  end)
end)
