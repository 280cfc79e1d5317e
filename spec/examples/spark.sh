#!/usr/bin/env bash
# Runs examples/spark on a local cluster of two workers, and holds it against a single pass.
set -euo pipefail
command -v spark-submit >/dev/null || { echo "This needs spark-submit, from pyspark." >&2; exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

find "$PWD"/spec/fixtures/{dotnet,jfr,go} -type f ! -name '*.json' ! -name '*.md' | sort >"$work/paths"
SPARK_LOCAL_IP=127.0.0.1 SPARK_WORKER_DIR=$work spark-submit --master 'local-cluster[2,1,1024]' \
  --conf spark.ui.enabled=false examples/spark/gcm_spark.py 'pause gc' "$work/paths" \
  >"$work/spark.state" 2>"$work/log" || { tail -40 "$work/log"; exit 1; }

totals() {
  "$@" --format csv 2>/dev/null | grep '^,' || true
}
mapfile -t paths <"$work/paths"
totals gcm run pause gc "${paths[@]}" >"$work/one-pass"
totals gcm merge "$work/spark.state" | diff "$work/one-pass" -
grep -q ',pause.p99,' "$work/one-pass"
echo "Spark's total of ${#paths[@]} traces equals the single pass in $(wc -l <"$work/one-pass") values."
