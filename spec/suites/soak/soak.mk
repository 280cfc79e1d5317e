# `make soak` runs the flight recorder beside a JVM service for half an hour; SOAK_MINUTES changes that.
SOAK_MINUTES ?= 30

.PHONY: soak
soak: all
	@$(PACKAGES) install cmd:javac=default-jdk-headless file:/usr/bin/python3=python3
	python3 spec/suites/soak/soak.py $(BUILD)/gcm $(BUILD)/soak $(SOAK_MINUTES)
