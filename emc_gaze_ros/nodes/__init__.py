"""One lifecycle node for each stage."""
