"""Dask workers in Slurm jobs."""
