"""Runs a script: its rows, searches, parameters, timed estimates and executors."""
