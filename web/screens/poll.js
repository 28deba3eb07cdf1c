// For lists that other tabs and programs change too.

const PERIOD_MS = 2000;

/** Calls `refresh` every so often while the page can be seen, one call at a time. Returns a function that calls it now. */
export function poll(refresh) {
  let queue = Promise.resolve();
  const now = () => (queue = queue.then(refresh).catch(() => {}));
  const later = () => setTimeout(async () => {
    if (!document.hidden && !document.body.dataset.stage) await now();
    later();
  }, PERIOD_MS);
  later();
  return now;
}
