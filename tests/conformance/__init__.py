"""Judges a manager's scheduler from outside. README.md describes the cases."""
