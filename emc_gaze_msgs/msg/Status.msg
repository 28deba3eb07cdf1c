# The outcome of a calibration request. After a failure the calibration in use is as it was.

uint8 OK = 0
uint8 NOT_STARTED = 1     # Call calibration/start first.
uint8 BUSY = 2            # A routine is running, a target is being collected, or another client is calibrating.
uint8 BAD_REQUEST = 3     # A value is out of range or not finite.
uint8 NO_FACE = 4         # The person was not seen before the time-out, or another has taken their place.
uint8 TIMED_OUT = 5       # The person was seen, but their gaze did not come to rest.
uint8 NO_SAMPLES = 6      # No target has been collected.
uint8 UNKNOWN_TARGET = 7  # No collected target has that index.
uint8 NO_PROFILE = 8      # The face has no calibration of its own, or no profile has that name.
uint8 STORAGE = 9         # A file could not be read or written.
uint8 CANCELLED = 10      # The goal was cancelled, the calibration reset, or the node deactivated, meanwhile.
uint8 NOT_FOLLOWED = 11   # The eyes were seen, but not on the targets.
uint8 INACTIVE = 100      # The node is not in the active state.

uint8 code      # One of the constants above.
string message  # A sentence for a person.
