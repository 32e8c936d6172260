"""Single documents of an index, the captures of an address, and their records in the archives."""
