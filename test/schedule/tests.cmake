# Unloading a plugin that has used the pool: its own, or that of a program which links the target.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  samebits_skip_test(unload host "it counts threads in /proc")
  return()
endif()

add_library(pool_plugin MODULE ${CMAKE_CURRENT_LIST_DIR}/plugin.cpp)
add_library(pool_plugin_host OBJECT ${CMAKE_CURRENT_LIST_DIR}/plugin_host.cpp)
foreach(target pool_plugin pool_plugin_host)
  target_link_libraries(${target} PRIVATE samebits_program)
  target_compile_definitions(${target} PRIVATE SAMEBITS_ONE_LANE)
  # GCC's unique symbols would keep the plugin loaded, whatever the library does.
  target_compile_options(${target} PRIVATE -O0 -fvisibility=hidden
                         $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endforeach()

add_executable(plain_host $<TARGET_OBJECTS:pool_plugin_host>)
target_link_libraries(plain_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_executable(sharing_host $<TARGET_OBJECTS:pool_plugin_host>)
target_link_libraries(sharing_host PRIVATE samebits::samebits ${CMAKE_DL_LIBS})

foreach(moment load call unload)
  add_test(NAME unload_own_pool_${moment} COMMAND plain_host $<TARGET_FILE:pool_plugin>)
  add_test(NAME unload_shared_pool_${moment} COMMAND sharing_host $<TARGET_FILE:pool_plugin> shared)
  set_tests_properties(unload_own_pool_${moment} unload_shared_pool_${moment} PROPERTIES
                       ENVIRONMENT PLUGIN_WORKS=${moment} LABELS host)
endforeach()
