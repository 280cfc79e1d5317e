from setuptools import Extension, setup

setup(ext_modules=[Extension("pytest_gcm._probe", ["probe.c"], extra_compile_args=["-std=c17"])])
