// Lucas-Kanade flow of a few small windows, as in emc_gaze/faces/windows.py.

import { windows as PY } from "../python.js";
import type { EyeRegion } from "./face.js";
import { add, apply, average, clamp, dot, identity, inner, inverse, type Mat, plus, product, range, sub, total, type Vec } from "./matrix.js";

/** The brightness on a grid about a point, row by row. The region's edge repeats outward. */
export function greyAround({ grey, leftPx, topPx, widthPx }: EyeRegion, [xPx, yPx]: Vec, [width, height]: Vec, stepPx: number): Vec {
  const [levels, heightPx]: [Vec, number] = [[], grey.length / widthPx];
  for (let row = 0; row < height; row++) {
    const y = clamp(yPx - topPx - 0.5 + (row - (height - 1) / 2) * stepPx, 0, heightPx - 1);
    const [above, below] = [Math.floor(y) * widthPx, Math.ceil(y) * widthPx];
    for (let column = 0; column < width; column++) {
      const x = clamp(xPx - leftPx - 0.5 + (column - (width - 1) / 2) * stepPx, 0, widthPx - 1);
      const [left, right] = [Math.floor(x), Math.ceil(x)];
      const upper = grey[above + left] + (x - left) * (grey[above + right] - grey[above + left]);
      const lower = grey[below + left] + (x - left) * (grey[below + right] - grey[below + left]);
      levels.push(upper + (y % 1) * (lower - upper));
    }
  }
  return levels;
}

export function aboutMean(values: Vec): Vec {
  const middle = average(values);
  return values.map((value) => value - middle);
}

class Window {
  readonly key: Vec;
  readonly slopes: Mat;
  readonly solver: Mat;

  constructor(region: EyeRegion, readonly centrePx: Vec, stepPx: number) {
    const side = PY.SIDE + 2;
    const wider = greyAround(region, centrePx, [side, side], stepPx);
    const places = range(PY.SIDE ** 2).map((at) => (Math.floor(at / PY.SIDE) + 1) * side + (at % PY.SIDE) + 1);
    const sobel = (along: number, beside: number): Vec => {
      const slope = (at: number): number => wider[at + along] - wider[at - along];
      return aboutMean(places.map((at) => (slope(at - beside) + 2 * slope(at) + slope(at + beside)) / 8));
    };
    this.key = places.map((at) => wider[at]);
    this.slopes = [sobel(1, side), sobel(side, 1)];
    this.solver = product(inverse(plus(inner(this.slopes, this.slopes), identity(2, PY.LEAST_TEXTURE))), this.slopes);
  }
}

/** Squares of one image around `centresPx`, sampled every `stepPx`. */
export class Windows {
  #windows: Window[];

  constructor(region: EyeRegion, centresPx: Mat, private stepPx: number) {
    this.#windows = centresPx.map((centrePx) => new Window(region, centrePx.slice(0, 2), stepPx));
  }

  /** Each window's shift, as x and y in samples, and how much the windows still differ, as a shift in samples. */
  find(region: EyeRegion, guess: Vec): { flow: Vec; mismatch: number } {
    let [flow, residuals]: [Vec, Mat] = [guess, []];
    for (let round = 0; round < PY.MAX_ITERATIONS; round++) {
      residuals = this.#windows.map(({ key, centrePx }, at) =>
        sub(key, greyAround(region, add(centrePx, flow.slice(2 * at), this.stepPx), [PY.SIDE, PY.SIDE], this.stepPx)),
      );
      const step = this.#windows.flatMap(({ solver }, at) => apply(solver, residuals[at]));
      flow = add(flow, step);
      if (dot(step, step) < PY.SETTLED ** 2 * this.#windows.length) break;
    }
    const power = (rows: Mat): number => total(rows.map((row) => dot(row, row)));
    return { flow, mismatch: Math.sqrt(power(residuals) / (power(this.#windows.flatMap(({ slopes }) => slopes)) + PY.LEAST_TEXTURE)) };
  }
}
