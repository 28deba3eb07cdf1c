// The surface that targets are shown on: the whole display, or the window where full screen is refused.
// Points are in 0..1 from its top left.

const METRES_PER_INCH = 0.0254;
const SAME_SHAPE = 0.1; // a notch or a system bar may stay out of full screen
const ZOOM_BASE_PX = 100;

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

function isThisWindow(surface) {
  const own = measureSurface();
  return Math.abs(own.width_px - surface.width_px) + Math.abs(own.height_px - surface.height_px) <= 2;
}

/** False for the surface of a calibration that was made with the display turned, or in a window of another size. */
export const isThisSurface = (surface) =>
  isThisWindow(surface) || Math.abs((surface.width_px / surface.height_px) * (screen.height / screen.width) - 1) <= SAME_SHAPE;

// Only a pointer event tells where a page lies on the display, whatever is docked beside it or framed around it.
let pointer = null;
const layout = () => [innerWidth, innerHeight, outerWidth, outerHeight, devicePixelRatio].join();

export function watchPointer(signal) {
  const note = (event) => {
    if (!event.isTrusted) return;
    // It is kept from the window's corner, so that it holds when the window moves.
    const now = { inPage: [event.clientX, event.clientY], inWindow: [event.screenX - screenX, event.screenY - screenY] };
    const { first = now, zoom = null } = pointer?.layout === layout() ? pointer : {};
    pointer = { ...now, layout: layout(), first, zoom };
    // Browsers do not tell the zoom. A frame may have been scrolled meanwhile, so only steps across count.
    const stepPx = now.inPage[0] - first.inPage[0];
    const ratio = (now.inWindow[0] - first.inWindow[0]) / stepPx;
    if (Math.abs(stepPx) >= ZOOM_BASE_PX && ratio > 0) Object.assign(pointer, { first: now, zoom: Math.round(20 * ratio) / 20 });
  };
  for (const name of ["pointermove", "pointerdown"]) addEventListener(name, note, { capture: true, passive: true, signal });
}

/** Where a surface lies, in the window's CSS pixels, and whether that is `known` or estimated. */
export function locate(surface) {
  if (isThisWindow(surface) || document.fullscreenElement) return { left: 0, top: 0, width: innerWidth, height: innerHeight, known: true };
  const measured = pointer?.layout === layout() ? pointer : null;
  // A window's frame is thin, so a page that is as wide as its window is not zoomed.
  const fillsWindow = Math.abs(outerWidth / innerWidth - 1) < 0.05;
  const zoom = measured?.zoom ?? 1;
  const border = fillsWindow ? (outerWidth - innerWidth) / 2 : 0;
  const inWindow = measured?.inWindow.map((px, axis) => px - zoom * measured.inPage[axis]) ?? [border, outerHeight - innerHeight - border];
  // With several displays, positions count from the main one's corner. An offset that a task bar explains is not that.
  const corner = (availablePx, barPx) => (availablePx >= 0 && availablePx <= barPx ? 0 : (availablePx ?? 0));
  return {
    left: (corner(screen.availLeft, screen.width - screen.availWidth) - screenX - inWindow[0]) / zoom,
    top: (corner(screen.availTop, screen.height - screen.availHeight) - screenY - inWindow[1]) / zoom,
    width: screen.width / zoom,
    height: screen.height / zoom,
    known: measured !== null && (measured.zoom !== null || fillsWindow),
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
