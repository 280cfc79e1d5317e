# The usual linter of each language besides C and Lua, and the type checker on Python's source.
LINT_NEEDS += file:/usr/bin/flake8=flake8 file:/usr/bin/mypy=mypy cmd:checkstyle=checkstyle \
  cmd:shellcheck=shellcheck
# Debian's ESLint is too old to parse this JavaScript, and oxlint has its rules.
CI_CONDA += go=go-nocgo oxlint=oxlint
sources = $(sort $(shell find engine lua examples spec $(foreach name,$(1),-name '$(name)' -print -o) -false))
TYPED_PYTHON = $(filter-out spec/% examples/% %/setup.py,$(call sources,*.py *.pyi))

.PHONY: lint-others lint-python lint-java lint-go lint-javascript lint-shell
lint-others: lint-python lint-java lint-go lint-javascript lint-shell

lint-python:
	/usr/bin/flake8 --max-line-length=110 $(call sources,*.py)
	/usr/bin/mypy --strict --allow-untyped-decorators --no-error-summary --cache-dir=$(BUILD)/mypy $(TYPED_PYTHON)

lint-java:
	out=$$(checkstyle -c engine/make/checkstyle.xml $(call sources,*.java) 2>&1) || { echo "$$out"; exit 1; }

lint-go:
	! gofmt -l $(call sources,*.go) | grep .
	for file in $(call sources,*.go); do go vet $$file || exit; done

# The HTML report's files are one script, so they are checked as one.
PAGE_SCRIPTS = $(wildcard lua/gcm/formats/html/*.js)
lint-javascript:
	page=$$(mktemp --suffix=.js) && cat $(PAGE_SCRIPTS) > $$page && \
	  out=$$(oxlint --deny-warnings $$page $(filter-out $(PAGE_SCRIPTS),$(call sources,*.js *.mjs *.cjs)) 2>&1); \
	  status=$$?; rm -f $$page; [ $$status = 0 ] || { echo "$$out"; exit 1; }

lint-shell:
	shellcheck --severity=warning .ci/run $(call sources,*.sh)
