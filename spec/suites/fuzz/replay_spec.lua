local shell = require "spec.support.shell"

describe("an input that fuzzing found", function()
  it("gives figures or a refusal that names it", function()
    local ran = shell.run(shell.quote(shell.build .. "/spec/replay") .. ' "$PWD"/spec/suites/fuzz/inputs/*')
    assert.same({ status = 0, out = "", err = "" }, ran)
  end)

  it("that a shipped script cannot make sense of is bad input, without a traceback", function()
    local ran = shell.gcm("report", "spec/suites/fuzz/inputs/jfr-without-a-field")
    assert.equal(3, ran.status)
    assert.matches(
      "jfr%-without%-a%-field: at time %d+: cannot make sense of a jdk.%a+ event",
      ran.err
    )
    assert.not_matches("traceback", ran.err)
  end)
end)
