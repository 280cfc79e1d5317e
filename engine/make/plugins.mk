# `make packages` builds the plugins for pytest and JUnit 5. Neither links gcm: each talks to the
# `gcm` on PATH. The wheel is for the Python that PYTHON names.
PYTHON ?= /usr/bin/python3
JUNIT_CLASSPATH ?= $(subst $() ,:,$(patsubst %,/usr/share/java/%.jar,junit-jupiter-api junit-platform-commons \
  opentest4j apiguardian-api))
PLUGIN_NEEDS := cmd:javac=default-jdk-headless file:/usr/share/java/junit-jupiter-api.jar=junit5 \
  cmd:python3-config=python3-dev $(foreach name,pip setuptools wheel,file:/usr/lib/python3/dist-packages/$(name)=python3-$(name))
CI_NEEDS += $(PLUGIN_NEEDS)

.PHONY: packages
packages:
	@$(PACKAGES) install $(PLUGIN_NEEDS)
	@$(MAKE) --no-print-directory -s $(BUILD)/pytest_gcm.stamp $(BUILD)/gcm-junit.jar
	@$(SAY) Wrote $(BUILD)/pytest_gcm-*.whl and $(BUILD)/gcm-junit.jar

# The wheel is built from a copy, since setuptools writes beside the sources.
$(BUILD)/pytest_gcm.stamp: $(shell find engine/hosts/pytest -type f)
	rm -rf $(BUILD)/pytest $(BUILD)/pytest_gcm-*.whl && mkdir -p $(BUILD) && cp -R engine/hosts/pytest $(BUILD)/pytest
	env -u CC -u CFLAGS $(PYTHON) -m pip wheel --quiet --no-index --no-deps --no-build-isolation \
	  --wheel-dir $(BUILD) $(abspath $(BUILD))/pytest
	touch $@

# Concatenating strings without invokedynamic spares the first test tens of milliseconds.
$(BUILD)/gcm-junit.jar: $(wildcard engine/hosts/junit/gcm/junit/*.java) engine/hosts/junit/pom.xml
	rm -rf $(BUILD)/junit && mkdir -p $(BUILD)/junit
	javac --release 11 -XDstringConcat=inline -Xlint:all,-path $(if $(WERROR),-Werror) -cp $(JUNIT_CLASSPATH) \
	  -d $(BUILD)/junit $(filter %.java,$^)
	install -Dm644 engine/hosts/junit/pom.xml $(BUILD)/junit/META-INF/maven/gcm/gcm-junit/pom.xml
	jar --create --file $@ -C $(BUILD)/junit .
