"""Grids of models: choosing the stars, computing and storing them, and importing other codes' models."""
