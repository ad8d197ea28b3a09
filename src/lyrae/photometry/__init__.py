"""Photometric bands and bolometric corrections."""
