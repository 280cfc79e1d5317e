#!/bin/sh
# keep.sh RECORDINGS: makes the guest's recordings the fixtures and the example.
set -eu
rm -rf spec/fixtures/causes examples/trace.data
cp -r "$1" spec/fixtures/causes
mv spec/fixtures/causes/example.data examples/trace.data
gzip -9 -n spec/fixtures/causes/*.data/*
