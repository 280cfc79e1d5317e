local shell = require "spec.support.shell"

local function complete(line)
  local script = ([=[source engine/hosts/command/completion.bash; COMP_WORDS=(%s %s)
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gcm; echo "${COMPREPLY[@]}"]=]):format(
    shell.quote(shell.binary),
    line
  )
  return shell.run("bash -O extglob -c " .. shell.quote(script)).out
end

describe("bash completion", function()
  it("offers commands, flags and metrics", function()
    assert.equal("compare\n", complete("com"))
    assert.equal("--budget --budget-file\n", complete("run --bud"))
    assert.equal("--output\n", complete("run --ou"))
    assert.equal("pause\n", complete("run pau"))
    assert.equal("alloc\n", complete("record --for al"))
  end)

  it("leaves what follows -- to the recorded command", function()
    assert.matches("%f[%w]sleep%f[%W]", complete("record -- slee"))
    assert.equal("\n", complete("run pause -- java --bud"))
  end)
end)
