# speed.py builds this when it needs it.
add_executable(speed_library EXCLUDE_FROM_ALL speed_library.c)
target_include_directories(speed_library PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(speed_library PRIVATE librlda m)
