"""The programs for the tests of threads, files, counters and regions."""
