"""Naming tracks with a detector, following people through crowds, and rejoining them by their looks."""
