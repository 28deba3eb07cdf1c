# What the networks say of one face. The gaze is a fixed mix of fine and anchor, plus coarse_weight * (coarse - anchor).

uint8 OPEN = 0
uint8 CLOSING = 1
uint8 SHUT = 2
uint8 OPENING = 3
uint8 UNSEEN = 4

int32 face_id          # As in Face.
uint8 reason           # A constant of Gaze: OK, or why the gaze will not be valid.
uint8[2] eyes          # The state of each eye, the image-left one first: a constant above.
Reading coarse         # The coarse branch on this frame. Between meshes, its last reading; at fine_period 1, moved with fine.
Reading[<=1] fine      # The fine branch on its latest frame. Empty without eye pixels.
Reading[<=1] anchor    # The coarse branch on that frame. Empty between meshes and in a blink. When empty, fine stands in.
float64 coarse_weight  # 0..1, rising with the speed of the eye landmarks.
