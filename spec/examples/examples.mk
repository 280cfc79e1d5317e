CI_CONDA += actionlint=actionlint

# Needs pyspark, as from conda-forge, and a JDK; too heavy for the usual CI.
.PHONY: test-spark
test-spark: all
	@PATH=$(abspath $(BUILD)):$$PATH bash spec/examples/spark.sh
