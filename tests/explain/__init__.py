"""Helpers of the tests of waits, the critical path and advice."""
