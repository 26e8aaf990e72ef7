if cupti_folder != ''
  shared_library('cuda', 'fake_driver.c', soversion: 1, include_directories: root, dependencies: cupti_headers,
    link_with: fake_gpu)
endif
