"""Evaluating a trained emulator. No deep-learning framework is needed."""
