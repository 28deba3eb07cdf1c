"""How lids move, for the stages that must wait for them."""

LONGEST_BLINK_S = 0.5  # Lids that stay down for longer are closed eyes, or a look down.
SETTLING_FRAMES = 2  # After a blink the landmarks still read a look down for this long.
RISING_LIDS_FRAMES = 2  # Optical flow misses lids that rise, so they need a mesh this often.
BLINK_CHANGE = 0.12  # The least change in the eyes' picture that a blink makes, as one minus the correlation.
