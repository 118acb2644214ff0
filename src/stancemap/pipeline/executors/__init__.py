"""Executors that run a stage's shards locally or on Slurm."""
