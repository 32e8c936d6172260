"""What a page states of itself: its date, authors, address, language and rules for robots."""
