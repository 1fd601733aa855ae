include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

rlda_module(console)
set(static ${CMAKE_CURRENT_SOURCE_DIR}/static)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${static}
  static/*.html static/*.css static/*.js static/*.svg)
rlda_embed(rlda_console console_files ${static} ${files})
