"""Teachers for distillation, and labelling faces with them once, into a pack."""
