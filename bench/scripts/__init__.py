"""Whole jobs for `bench.jobs`. Each imports its libraries as a user would, and not mathkern."""
