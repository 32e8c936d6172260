"""What follows the loading: revisits, pages that have ended, and new signals."""
