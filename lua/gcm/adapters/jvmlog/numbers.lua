-- Numbers the collections of a log that prints no ids, as the JVM would have.

---@return gcm.jvmlog.Numbers
return function()
  ---@class gcm.jvmlog.Numbers
  local numbers = {}
  local count, cycle, awaits_remark = 0, nil, false

  local function take()
    count = count + 1
    return count - 1
  end

  ---The number of the concurrent cycle under way.
  ---@return integer
  function numbers.of_cycle()
    cycle = cycle or take()
    return cycle
  end

  ---@param meaning gcm.jvmlog.Meaning
  ---@param heap_before integer?
  ---@return integer
  function numbers.of_pause(meaning, heap_before)
    local is_mark = meaning.may_be_mark and not heap_before
    if meaning.generation and not is_mark then
      local number = take()
      cycle = meaning.starts_cycle and take() or cycle
      awaits_remark = awaits_remark and meaning.generation == 0
      return number
    end
    if meaning.starts_cycle or is_mark and not awaits_remark then
      cycle = take()
    end
    awaits_remark = is_mark and not awaits_remark or false
    return numbers.of_cycle()
  end

  return numbers
end
