-- Who wakes whom, a few steps back: "reader < parser < writer" was woken by parser, itself by writer.
local gcm = require "gcm"

return gcm.metric("wakeup-chains", "Sleeps by the chain of threads that ended them", function(m)
  local depth = m:param("depth", 3, "how many wakers to follow")
  local slept = m:sum("slept", "ns", { by = "chain", top = 20 })
  local names, chains = { [0] = "(interrupt)" }, {}
  m:on("thread.name", function(e)
    names[e.tid] = e.comm
  end)
  m:on("thread.interval", { state = { "sleeping", "io" } }, function(e)
    if e.waker then
      local chain = table.move(chains[e.waker] or {}, 1, depth - 1, 2, { names[e.waker] or "?" })
      chains[e.tid] = chain
      slept:add(e.duration, (e.comm or "?") .. " < " .. table.concat(chain, " < "))
    end
  end)
end)
