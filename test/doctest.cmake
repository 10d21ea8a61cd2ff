include(${PROJECT_SOURCE_DIR}/cmake/obtain_headers.cmake)
samebits_obtain_headers(doctest 2.4.9 HEADER doctest/doctest.h DEBIAN doctest-dev
  URL https://github.com/doctest/doctest/archive/refs/tags/v2.4.11.tar.gz
  SHA256 632ed2c05a7f53fa961381497bf8069093f0d6628c5f26286161fbd32a560186
  INCLUDES doctest-2.4.11/doctest WITHOUT SAMEBITS_TESTS)
