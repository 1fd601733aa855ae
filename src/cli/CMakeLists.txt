foreach(module http store lda gallery trainer recognizer evaluation)
  if(NOT TARGET rlda_${module})
    return()
  endif()
endforeach()

rlda_module(cli USES http service format recognizer PACKAGES libcurl>=7.87 popt LIBRARIES csv
  EXCLUDE main.c)

add_executable(rlda main.c)
target_link_libraries(rlda PRIVATE rlda_cli)
set_target_properties(rlda PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
