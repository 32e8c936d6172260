"""Composes the stages and hands them to Dask."""
