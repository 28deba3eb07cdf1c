# A calibration in use, as the samples that it is fitted to.

uint32 serial     # Stays the same for as long as the samples and the memory's source do.
string name       # Empty until the calibration is saved.
int32[] face_ids  # Whose it is.
bool latest       # Whether it is the one that was put to use last.
Screen screen
Sample[] samples
