# Most of the time that a tool spends on a source file goes to the headers and to the kernels, which
# all files share. So the slow tools get many files as one translation unit.

# Writes a file that includes `sources`, and sets `result` to its path. The name makes Clang's
# analyzer look into them. Each source gets a namespace of its own, after the headers, so that its
# names cannot collide with another's. Those that define things in other namespaces go last, bare.
function(unify result name)
  set(headers "")
  set(wrapped "")
  set(bare "")
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    file(STRINGS ${source} includes REGEX "^#include ")
    foreach(line IN LISTS includes)
      if(line MATCHES "\"(.*)\"")
        if(EXISTS ${folder}/${CMAKE_MATCH_1})
          set(line "#include \"${folder}/${CMAKE_MATCH_1}\"")
        endif()
      endif()
      string(APPEND headers "${line}\n")
    endforeach()
    file(RELATIVE_PATH scope ${root} ${source})
    string(MAKE_C_IDENTIFIER ${scope} scope)
    set(body "#define main ${scope}_main\n#include \"${source}\"\n#undef main\n")
    file(STRINGS ${source} reaches_out
         REGEX "^namespace [a-z_:]+ {|^[^ /#][^(=]* [a-z_]+::[a-z_]+\\(|operator new")
    if(reaches_out)
      string(APPEND bare "${body}")
    else()
      string(APPEND wrapped "namespace ${scope} {\n${body}}\n")
    endif()
  endforeach()
  set(path ${PROJECT_BINARY_DIR}/UnifiedSource_${name}.cpp)
  file(WRITE ${path} "// NOLINTBEGIN\n${headers}${wrapped}${bare}// NOLINTEND\n")
  set(${result} ${path} PARENT_SCOPE)
endfunction()
