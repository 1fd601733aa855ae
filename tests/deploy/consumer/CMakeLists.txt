# A project outside rlda, which finds the installed library.
cmake_minimum_required(VERSION 3.18)
project(consumer C)

find_package(rlda 1.0 REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE rlda::rlda)
