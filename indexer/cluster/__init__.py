"""Runs tasks on Dask."""
