"""From survey files and tables to light curves. To add a survey, describe it in `surveys.py`."""
