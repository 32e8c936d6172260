"""Takes a run through a pass that compares the documents of all batches."""
