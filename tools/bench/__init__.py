"""`make bench`: the speed and accuracy tables of the docs."""
