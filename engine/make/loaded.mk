# Libraries that are loaded on first use (engine/base/library.h). Only their headers are needed to build.
BUILD_NEEDS += file:/usr/include/archive.h=libarchive-dev file:/usr/include/expat.h=libexpat1-dev \
  file:/usr/include/yajl/yajl_parse.h=libyajl-dev file:/usr/include/csv.h=libcsv-dev
TEST_NEEDS += cmd:xz=xz-utils cmd:bzip2=bzip2 cmd:zip=zip
