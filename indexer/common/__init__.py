"""What every part needs, and that is not about documents."""
