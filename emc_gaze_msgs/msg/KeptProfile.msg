# A calibration in use, as the samples that it is fitted to.

uint32 serial     # Stays the same for as long as the samples and the memory's source do.
string name       # Empty until the calibration is saved.
int32[] face_ids  # The id that its owner has, or had last. Empty while it has had no face.
Screen screen
Sample[] samples
bool stays        # Whether it was named at start, and so outlasts its owner's absence.
