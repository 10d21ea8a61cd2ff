find_package(Iconv REQUIRED)  # for the table reader
target_link_libraries(test_host PRIVATE Iconv::Iconv)
target_link_libraries(test_examples PRIVATE Iconv::Iconv)
