"""What is done about a run, before or after it."""
