"""The supervised child process in which a worker's tasks run."""
