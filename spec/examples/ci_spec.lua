local shell = require "spec.support.shell"

describe("the example #unsanitized", function()
  it("workflow passes actionlint", function()
    if shell.run("command -v actionlint").status ~= 0 then
      return pending("needs actionlint")
    end
    assert.same({ status = 0, out = "", err = "" }, shell.run("actionlint examples/ci/github-workflow.yml"))
  end)
end)
