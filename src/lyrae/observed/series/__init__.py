"""Fourier series of observed and model light curves.

Coefficients are stored as A0, then the cosine and the sine coefficient of each harmonic in turn.
"""
