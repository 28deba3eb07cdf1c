// The surface that targets are shown on: the whole display, or the window where full screen is refused.
// Points are in 0..1 from its top left.

const METRES_PER_INCH = 0.0254;

/** The surface as the tracker wants it described. `diagonalIn` is that of the whole display, if it is known. */
export function measureSurface(diagonalIn) {
  const surface = {
    width_px: Math.round(innerWidth * devicePixelRatio),
    height_px: Math.round(innerHeight * devicePixelRatio),
  };
  if (diagonalIn) {
    // In full screen the window is the display at any zoom, while `screen` keeps its unzoomed size.
    const display = document.fullscreenElement ? [innerWidth, innerHeight] : [screen.width, screen.height];
    surface.width_m = (diagonalIn * METRES_PER_INCH * innerWidth) / Math.hypot(...display);
  }
  return surface;
}

/** The whole display, described in the same way: the surface of a gaze that is not calibrated. */
export function measureDisplay(diagonalIn) {
  const { width, height } = screen;
  return {
    width_px: Math.round(width * devicePixelRatio),
    height_px: Math.round(height * devicePixelRatio),
    width_m: diagonalIn && (diagonalIn * METRES_PER_INCH * width) / Math.hypot(width, height),
  };
}

/** Where the surface of a calibration lies, in the window's CSS pixels. */
function locate(surface) {
  const own = measureSurface();
  const isThisWindow = Math.abs(own.width_px - surface.width_px) + Math.abs(own.height_px - surface.height_px) <= 2;
  if (isThisWindow || document.fullscreenElement) return { left: 0, top: 0, width: innerWidth, height: innerHeight };
  // Browsers do not tell the zoom. A window's frame is thin, so a large difference in width is taken to be zoom.
  const ratio = outerWidth / innerWidth;
  const zoom = Math.abs(ratio - 1) > 0.05 && ratio > 0 ? ratio : 1;
  const border = (outerWidth - innerWidth * zoom) / 2;
  const modulo = (value, size) => (Math.abs(value) < size / 8 ? value : ((value % size) + size) % size);
  return {
    left: -(modulo(screenX, screen.width) + border) / zoom,
    top: -(modulo(screenY, screen.height) + outerHeight - innerHeight * zoom - border) / zoom,
    width: screen.width / zoom,
    height: screen.height / zoom,
  };
}

export function windowFromSurface([x, y], surface) {
  const { left, top, width, height } = locate(surface);
  return [left + x * width, top + y * height];
}

export function surfaceFromWindow([xPx, yPx], surface) {
  const { left, top, width, height } = locate(surface);
  return [(xPx - left) / width, (yPx - top) / height];
}
