"""What a call has to do."""
