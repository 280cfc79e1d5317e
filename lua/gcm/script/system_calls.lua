-- gcm.syscall and gcm.errno: names for the numbers in raw_syscalls events.
local failure = require "gcm.script.failure"
local numbers = require "gcm.script.linux_numbers"
local recording = require "gcm.native.recording"

local system_calls = {}

local CALLS_OF_MACHINE = {
  x86_64 = numbers.X86_64,
  aarch64 = numbers.GENERIC,
  arm64 = numbers.GENERIC,
  riscv64 = numbers.GENERIC,
  loongarch64 = numbers.GENERIC,
}

---@param words string
---@return table<integer|string, string|integer> names by number, and numbers by name
local function parse(words)
  local map, number = {}, 0
  for given, name in words:gmatch("(%d*)=?([%a_][%w_]*)") do
    number = math.tointeger(tonumber(given)) or number + 1
    map[number], map[name] = name, number
  end
  return map
end

---@type table<string, table>
local by_machine = {}
local ERRORS = parse(numbers.ERRORS)

---@return table<integer|string, string|integer> empty for an architecture that is not listed
local function calls()
  local machine = recording.machine()
  if not by_machine[machine] then
    local own = CALLS_OF_MACHINE[machine]
    by_machine[machine] = own and parse(own .. numbers.SHARED) or {}
  end
  return by_machine[machine]
end

---@param number? integer
---@return string?
function system_calls.syscall(number)
  failure.expect(number == nil or type(number) == "number", "gcm.syscall takes a system call's number")
  return calls()[number] --[[@as string?]]
end

---@param number? integer of either sign, since system calls return it negated
---@return string?
function system_calls.errno(number)
  failure.expect(number == nil or type(number) == "number", "gcm.errno takes an error's number")
  return number and ERRORS[math.abs(number)] --[[@as string?]]
end

---Lets a condition on the `id` of a system call give names.
---@param condition gcm.Condition
function system_calls.resolve(condition)
  local known = calls()
  for i, name in ipairs(condition.values) do
    if type(name) == "string" and not known[name] then
      local names = {}
      for key in pairs(known) do
        if type(key) == "string" then
          table.insert(names, key)
        end
      end
      table.sort(names)
      local message = "gcm knows no system call `%s` on %s%s"
      failure.expect(false, message, name, recording.machine(), failure.suggest(name, names))
    elseif type(name) == "string" then
      condition.values[i] = known[name]
    end
  end
end

return system_calls
