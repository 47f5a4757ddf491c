"""Tests of the bridge, against a real Slurm."""
