// The browser's side of tools/bench/browser.py. Times are in milliseconds.

async ({ models, tracked, warmUp, queries, wholeFrames, frames }) => {
  const { GazeTracker } = await import("./emc-gaze.js");
  const { fitAsLabelled, gazeOf, Inference } = await import("./parts.js");
  const screen = { width_px: 1920, height_px: 1080 };
  const timed = async (list, work) => {
    const start = performance.now();
    const result = await work();
    list.push(performance.now() - start);
    return result;
  };
  const lists = (names) => Object.fromEntries(names.map((name) => [name, []]));

  // The pictures come through the camera, and stand by so that it costs nothing while the clock runs.
  const camera = new GazeTracker({ model: tracked[0] });
  const [images, faces] = [[], []];
  await camera.start();
  await new Promise((resolve) =>
    camera.on("frame", async ({ face }) => {
      if (face && faces.push(face) <= frames) images.push(await createImageBitmap(camera.video));
      if (images.length === frames) resolve();
    }),
  );
  camera.close();

  const inference = new Inference();
  const [predict, frame, profiles] = [lists(models), lists(tracked), {}];
  let threads = 0;
  for (const name of models) {
    threads = await inference.call("prepare", name);
    const samples = [];
    for (let row = 0; row < 45; row++) {
      // Any targets will do: only the cost is measured.
      const index = Math.floor(row / 5);
      const point = [0.1 + 0.4 * (index % 3), 0.1 + 0.4 * Math.floor(index / 3)];
      samples.push({ ...(await inference.call("read", name, faces[row % frames])), point, index, phase: "grid" });
    }
    profiles[name] = fitAsLabelled(screen, samples);
  }
  // The models take turns, so that a busy spell of the machine falls on all alike.
  for (let row = 0; row < warmUp + queries; row++) {
    for (const name of models) {
      await timed(row < warmUp ? [] : predict[name], async () =>
        gazeOf(await inference.call("read", name, faces[row % frames]), screen, profiles[name]),
      );
    }
  }
  for (const name of tracked) {
    for (let row = 0; row < warmUp + wholeFrames; row++) {
      await timed(row < warmUp ? [] : frame[name], async () => {
        const image = await createImageBitmap(images[Math.abs((row % (2 * frames - 2)) - frames + 1)]);
        const { seen } = await inference.call("see", name, image, camera.options.fovDeg, row / 30);
        return gazeOf(seen, screen, profiles[name]);
      });
    }
  }
  return { threads, predict, frame };
}
