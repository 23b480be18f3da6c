"""One case to a file. Each has `run(bench)`, which prints its tables."""
