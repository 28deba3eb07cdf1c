"""From session files to tensors, episodes and augmented batches."""
