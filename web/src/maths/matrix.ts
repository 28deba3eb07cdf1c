// Dense linear algebra in float64. A matrix is a list of rows.

export type Vec = number[];
export type Mat = Vec[];

export const range = (count: number): Vec => Array.from({ length: count }, (_, index) => index);
export const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
export const degrees = (rad: number): number => (rad * 180) / Math.PI;
export const total = (values: Vec): number => values.reduce((sum, value) => sum + value, 0);
export const average = (values: Vec): number => total(values) / values.length;

export function dot(a: Vec, b: Vec): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index];
  return sum;
}

/** `a + factor * b`. */
export const add = (a: Vec, b: Vec, factor = 1): Vec => a.map((value, index) => value + factor * b[index]);
export const sub = (a: Vec, b: Vec): Vec => add(a, b, -1);
export const mix = (a: Vec, b: Vec, share: number): Vec => add(a, sub(b, a), share);
export const scale = (a: Vec, factor: number): Vec => a.map((value) => value * factor);
export const times = (a: Vec, b: Vec): Vec => a.map((value, index) => value * b[index]);
export const norm = (a: Vec): number => Math.sqrt(dot(a, a));
export const distance = (a: Vec, b: Vec): number => norm(sub(a, b));
export const unit = (a: Vec): Vec => scale(a, 1 / norm(a));
export const cross = ([a, b, c]: Vec, [x, y, z]: Vec): Vec => [b * z - c * y, c * x - a * z, a * y - b * x];

export const transpose = (a: Mat): Mat => a[0].map((_, column) => a.map((row) => row[column]));
export const diagonal = (a: Vec): Mat => a.map((value, row) => a.map((_, column) => (row === column ? value : 0)));
export const identity = (size: number, value = 1): Mat => diagonal(Array(size).fill(value));
export const plus = (a: Mat, b: Mat, factor = 1): Mat => a.map((row, index) => add(row, b[index], factor));
export const block = (a: Mat, indices: Vec): Mat => indices.map((row) => indices.map((column) => a[row][column]));
/** `a @ v`. */
export const apply = (a: Mat, v: Vec): Vec => a.map((row) => dot(row, v));
/** `v @ a`. */
export const combine = (v: Vec, a: Mat): Vec => a.reduce((sum, row, index) => add(sum, row, v[index]), scale(a[0], 0));
/** `a @ b.T`. */
export const inner = (a: Mat, b: Mat): Mat => a.map((row) => apply(b, row));
export const product = (a: Mat, b: Mat): Mat => inner(a, transpose(b));
export const mean = (rows: Mat): Vec => combine(Array(rows.length).fill(1 / rows.length), rows);
export const median = (rows: Mat): Vec => transpose(rows).map((column) => quantile(column, 0.5));

export function centred(rows: Mat): Mat {
  const middle = mean(rows);
  return rows.map((row) => sub(row, middle));
}

export function quantile(values: Vec, share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = share * (sorted.length - 1);
  return sorted[Math.floor(place)] + (place % 1) * (sorted[Math.ceil(place)] - sorted[Math.floor(place)]);
}

/** Gauss-Jordan elimination with row pivoting. */
export function inverse(a: Mat): Mat {
  const size = a.length;
  const rows = identity(size).map((right, index) => Float64Array.from(a[index].concat(right)));
  for (let column = 0; column < size; column++) {
    let best = column;
    for (let row = column; row < size; row++) if (Math.abs(rows[row][column]) > Math.abs(rows[best][column])) best = row;
    const pivot = rows[best].map((value) => value / rows[best][column]);
    rows[best] = rows[column];
    for (const row of rows) {
      const factor = row[column];
      for (let index = column; index < 2 * size; index++) row[index] -= factor * pivot[index];
    }
    rows[column] = pivot;
  }
  return rows.map((row) => Array.from(row.subarray(size)));
}
