# libdw is loaded at run time, so only its headers are needed; libiberty has the demangler.
BUILD_NEEDS += file:/usr/include/elfutils/libdwfl.h=libdw-dev \
  file:/usr/include/libiberty/demangle.h=libiberty-dev
GCM_LIBS += -liberty -Wl,--exclude-libs,libiberty.a -ldl
