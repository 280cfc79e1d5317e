local shell = require "spec.support.shell"

describe("docs/reference/metrics.md", function()
  it("is what the shipped metrics declare; `make docs` writes it again", function()
    local generated = shell.run("lua5.4 engine/make/metrics_page.lua " .. shell.quote(shell.binary))
    assert.equal(0, generated.status, generated.err)
    local path = shell.file("metrics.md", generated.out)
    assert.equal("", shell.run("diff docs/reference/metrics.md " .. shell.quote(path)).out)
  end)
end)

describe("the script reference", function()
  local page = shell.read("docs/reference/script-api.md")

  it("lists every field of every uniform event", function()
    for name, declaration in pairs(dofile("lua/gcm/script/uniform.lua")) do
      local row = page:match("\n| `" .. name:gsub("%.", "%%.") .. "` |([^\n]*)") or ""
      for _, field in ipairs(declaration.fields) do
        field = field:match("^[^:]*")
        local is_listed = field == "runtime" or field == "domain" or row:find(" " .. field .. "[, ]")
        assert.is_truthy(is_listed, ("%s of %s is not listed"):format(field, name))
      end
    end
  end)
end)
