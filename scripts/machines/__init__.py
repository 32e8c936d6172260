"""Several hosts on one Linux machine, and the faults that a run must survive on them."""
