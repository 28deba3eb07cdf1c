"""How long lids take, for the stages that must wait for them."""

LONGEST_BLINK_S = 0.5  # Lids that stay down for longer are closed eyes, or a look down.
SETTLING_FRAMES = 2  # After a blink the landmarks still read a look down for this long.
