"""Figures. Each function returns a matplotlib Figure and holds no science."""
