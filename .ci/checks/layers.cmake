check(layers 0 "python3 ${CMAKE_CURRENT_LIST_DIR}/layers.py")
