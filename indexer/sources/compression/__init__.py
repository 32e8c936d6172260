"""From the stored bytes of a file to its decoded bytes."""
