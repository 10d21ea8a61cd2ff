# Sets `emulator` to the first of the test command's SAMEBITS_CUDA_EMULATORS, if it has any.
cmake_path(GET built PARENT_PATH test_tree)
if(EXISTS ${test_tree}/CMakeCache.txt)
  load_cache(${test_tree} READ_WITH_PREFIX test_ SAMEBITS_CUDA_EMULATORS)
endif()
list(POP_FRONT test_SAMEBITS_CUDA_EMULATORS emulator)
