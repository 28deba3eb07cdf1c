// Whether two faces are the same, as in emc_gaze/faces/likeness.py. The product of two signatures is their likeness.

import { face as FACE, likeness as PY, mesh } from "../python.js";
import { type EyeRegion, eyeSpanPx, type Face, fitHead, landmarks } from "./face.js";
import { add, average, clamp, combine, dot, type Mat, mix, range, scale, sub, unit, type Vec } from "./matrix.js";

interface Projection {
  mean: Vec;
  /** A row for each value of the result. */
  rows: Mat;
}

/** As tools/web/constants.py writes them. */
export interface Weights {
  /** A fixed grid on the mean face, row by row. Each point is a sum of landmarks. */
  grid: { indices: Vec; shares: Vec }[][];
  texture: Projection;
  shape: Projection;
}

const [WIDTH, HEIGHT] = PY.TEXTURE_SIZE;
const ALL = range(mesh.LANDMARK_COUNT);

/** Null without eye pixels, and for a face that is tiny or half out of the picture. */
export function signatureOf(face: Face, weights: Weights): Vec | null {
  const flat = face.eyes && eyeSpanPx(face) >= FACE.MIN_EYE_SPAN_PX && flattened(face, face.eyes, weights);
  if (!flat) return null;
  const { shapeM, viewFromHead } = fitHead(face, ALL);
  const projected = ({ mean, rows }: Projection, values: Vec, share: number): Vec => {
    const offset = sub(values, mean);
    return scale(unit(rows.map((row) => dot(row, offset))), Math.sqrt(share));
  };
  const shape = shapeM.flatMap((pointM) => combine(pointM, viewFromHead));
  return [...projected(weights.texture, textureValues(flat), 1 - PY.SHAPE_SHARE), ...projected(weights.shape, shape, PY.SHAPE_SHARE)];
}

/** Whether the face shows enough to be compared with one from another day. */
export const isComparable = (face: Face): boolean =>
  eyeSpanPx(face) >= FACE.MIN_EYE_SPAN_PX && fitHead(face, []).viewFromHead[2][2] > Math.cos(FACE.MAX_COMPARED_TURN_RAD);

/** How one face has looked lately: a running mean of its signatures. */
export class Appearance {
  signature: Vec | null = null;
  count = 0;

  add(signature: Vec): void {
    this.signature = unit(mix(this.signature ?? signature, signature, Math.max(PY.RECENT_SHARE, 1 / ++this.count)));
  }
}

/** Between four neighbours. The edge repeats outward. */
function bilinear(at: (column: number, row: number) => number, width: number, height: number, x: number, y: number): number {
  [x, y] = [clamp(x, 0, width - 1), clamp(y, 0, height - 1)];
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const line = (row: number): number => at(left, row) + (x - left) * (at(Math.ceil(x), row) - at(left, row));
  return line(top) + (y - top) * (line(Math.ceil(y)) - line(top));
}

/** The grey picture of the eyes and brows, warped onto the mean face. Null if too much of it is outside the region. */
function flattened(face: Face, { grey, leftPx, topPx, widthPx }: EyeRegion, { grid }: Weights): Vec | null {
  const heightPx = grey.length / widthPx;
  const cornerPx = [leftPx + 0.5, topPx + 0.5]; // OpenCV counts from a pixel's centre.
  const gridPx = grid.map((row) => row.map(({ indices, shares }) => sub(combine(shares, landmarks(face, indices)).slice(0, 2), cornerPx)));
  const inside = gridPx.flat().map(([x, y]) => Number(x >= 0 && x <= widthPx && y >= 0 && y <= heightPx));
  if (average(inside) < 1 - PY.MAX_OUTSIDE_SHARE) return null;
  const [rows, columns] = [grid.length, grid[0].length];
  const [xPx, yPx] = [0, 1].map((axis) => (column: number, row: number) => gridPx[row][column][axis]);
  const level = (column: number, row: number): number => grey[row * widthPx + column];
  const flat: Vec = Array(WIDTH * HEIGHT).fill(0);
  for (let row = 0; row < 2 * HEIGHT; row++) {
    for (let column = 0; column < 2 * WIDTH; column++) {
      const u = ((column + 0.5) * columns) / (2 * WIDTH) - 0.5;
      const v = ((row + 0.5) * rows) / (2 * HEIGHT) - 0.5;
      const sample = bilinear(level, widthPx, heightPx, bilinear(xPx, columns, rows, u, v), bilinear(yPx, columns, rows, u, v));
      flat[(row >> 1) * WIDTH + (column >> 1)] += Math.round(sample) / 4;
    }
  }
  return flat.map(Math.round);
}

/** The mean over a square, with the picture mirrored at its edges. */
function blurred(values: Vec, [side]: Vec): Vec {
  const along = (line: Vec, size: number, stride: number): Vec =>
    line.map((_, at) => {
      const place = Math.floor(at / stride) % size;
      let sum = 0;
      for (let other = place - (side >> 1); other <= place + (side >> 1); other++) {
        sum += line[at + stride * (Math.min(Math.abs(other), 2 * size - 2 - other) - place)];
      }
      return sum / side;
    });
  return along(along(values, WIDTH, 1), HEIGHT, WIDTH);
}

/** Fine detail at an even contrast. The two halves of the face are added, which cancels most side light. */
function textureValues(flat: Vec): Vec {
  const light = flat.map((level) => Math.log(level + PY.BLACK_LEVEL));
  const detail = add(light, blurred(light, PY.SHADING_KERNEL), -1);
  const power = detail.map((value) => value * value);
  const floor = PY.CONTRAST_FLOOR * average(power) + 1e-9;
  const even = blurred(power, PY.CONTRAST_KERNEL).map((local, at) => detail[at] / Math.sqrt(local + floor));
  const folded = range(HEIGHT).flatMap((row) => range(WIDTH / 2).map((column) => even[row * WIDTH + column] + even[(row + 1) * WIDTH - 1 - column]));
  return folded.some(Boolean) ? unit(folded) : folded;
}
