#!/bin/sh
# Runs the JUnit test under gcm, and fails if an iteration pauses for too long. Flags go to gcm.
set -eu
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
junit=${JUNIT_JAR:-/usr/share/java/junit4.jar}

javac -cp "$junit" -d "$classes" "$(dirname "$0")/OrdersTest.java"
gcm run pause duration --own --by iteration --budget 'each pause.max < 5s' "$@" -- \
  java -Xmx64m -cp "$junit:$classes" org.junit.runner.JUnitCore OrdersTest
