"""Work that needs the whole corpus in view."""
