"""The period search: a fast screen, a match to RR Lyrae shapes, then a full fit of the best few."""
