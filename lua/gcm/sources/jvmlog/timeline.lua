-- Lays the runs of a JVM that one log holds on one timeline, though each counts from its own start.

---@param s gcm.Source
---@param to_unix integer? as told to `s:clock`
---@param tolerance integer how far stamps may go back without meaning another run
return function(s, to_unix, tolerance)
  ---@class gcm.jvmlog.Timeline
  local timeline = { offset = 0 }
  local latest ---@type integer?

  ---Places the stamps of another run, which count from `origin`, after all that came before.
  ---@param origin integer
  ---@param unix integer? the wall-clock time of `origin`
  function timeline.restart(origin, unix)
    if not latest then
      return
    end
    local placed = unix and to_unix and unix - to_unix
    if not placed or placed < latest then
      placed = latest
      s:warn("holds several runs of a JVM; the log does not say how far apart, so they are laid end to end")
    end
    timeline.offset, latest = placed - origin, placed
  end

  ---Nil if the stamp belongs to another run.
  ---@param stamp integer
  ---@return integer?
  function timeline.place(stamp)
    local time = stamp + timeline.offset
    if not latest or time > latest then
      latest = time
    elseif time < latest - tolerance then
      return nil
    end
    return time
  end

  return timeline
end
