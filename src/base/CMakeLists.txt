rlda_module(base PACKAGES libcrypto LIBRARIES Threads::Threads m)
set_source_files_properties(version.c PROPERTIES COMPILE_DEFINITIONS RLDA_VERSION="${PROJECT_VERSION}")
