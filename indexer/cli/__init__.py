"""The command line. Only this package prints or names a flag."""
