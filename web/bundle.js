// Bundles the scripts and styles into the folder given as the argument. tools/web/build.py calls it.

import { build } from "esbuild";

const [outdir, ...extras] = process.argv.slice(2);
const common = { outdir, bundle: true, minify: true, logLevel: "error", target: "es2022" };
const pages = { "emc-gaze": "src/index.ts", demo: "demo/demo.ts", ...Object.fromEntries(extras.map((name) => [name, `src/${name}.ts`])) };

await build({ ...common, format: "esm", entryPoints: pages });
await build({ ...common, entryPoints: { demo: "demo/demo.css" } });
await build({
  ...common,
  format: "iife",
  entryPoints: { worker: "src/worker/main.ts" },
  // The one build of it that suits a classic worker.
  alias: { "onnxruntime-web/wasm": "./node_modules/onnxruntime-web/dist/ort.wasm.min.js" },
});
