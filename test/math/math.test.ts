import { determinant, Matrix } from "ml-matrix";
import { expect, test } from "vitest";
import { cholesky } from "../../src/math/cholesky.ts";
import { findMode } from "../../src/math/mode.ts";
import { PivotedCholesky } from "../../src/math/pivoted-cholesky.ts";
import { addMatrixProduct } from "../../src/math/products.ts";
import { betaCdf, gammaCdf, student4, studentCdf, studentQuantile } from "../../src/math/special.ts";
import { quantileInPlace, select } from "../../src/math/statistics.ts";
import { Tridiagonal } from "../../src/math/tridiagonal.ts";
import { column, generator } from "../support/data.ts";

const { normal } = generator(1);
const half = new Matrix(column(7, () => column(7, normal)));
const symmetric = half.mmul(half.transpose());
const flat = () => Float64Array.from(symmetric.to1DArray());

test("cholesky gives the log determinant, and NaN for an indefinite matrix", () => {
  expect(cholesky(flat(), 7)).toBeCloseTo(Math.log(determinant(symmetric)), 8);
  expect(cholesky(Float64Array.of(1, 2, 2, 1), 2)).toBeNaN();
});

test("a tridiagonal form multiplies as its matrix does", () => {
  const form = new Tridiagonal(flat(), 7);
  const vector = column(7, normal);
  const rotated = Float64Array.from(vector);
  form.rotate(rotated, 0);
  const { diagonal, offDiagonal } = form;
  const product = rotated.map(
    (value, i) =>
      diagonal[i] * value + offDiagonal[i] * (rotated[i - 1] ?? 0) + (offDiagonal[i + 1] ?? 0) * (rotated[i + 1] ?? 0),
  );
  form.rotateBack(product, 0);
  symmetric
    .mmul(Matrix.columnVector(vector))
    .to1DArray()
    .forEach((value, i) => expect(product[i]).toBeCloseTo(value, 10));
});

test.each([
  [1, 1],
  [3, 5],
  [7, 4],
  [8, 8],
])("a product of %d rows with %d is ml-matrix's, and so is the lower half of a square", (rows, columns) => {
  const [a, b] = [rows, columns].map((count) => new Matrix(column(count, () => column(5, normal))));
  for (const [other, isSymmetric] of [
    [b, false],
    [a, true],
  ] as const) {
    const target = new Float64Array(rows * other.rows).fill(1);
    const [left, right] = [a, other].map((matrix) => Float64Array.from(matrix.to1DArray()));
    addMatrixProduct(target, left, rows, right, other.rows, 5, -2, isSymmetric);
    const wanted = a.mmul(other.transpose()).mul(-2).add(1);
    for (let i = 0; i < rows; i++)
      for (let j = 0; j < (isSymmetric ? i + 1 : columns); j++)
        expect(target[i * other.rows + j]).toBeCloseTo(wanted.get(i, j), 12);
  }
});

test("a short-range kernel's factor has short spans, and still gives the kernel", () => {
  const size = 300;
  const kernel = (a, b) => Math.exp(-((a - b) ** 2) / 8);
  const ones = () => new Float64Array(size).fill(1);
  const factor = new PivotedCholesky(ones(), ones(), (pivot) => ones().map((_, i) => kernel(i, pivot)));
  factor.extend(1e-9, size);
  expect(factor.spans.filter(([from, to]) => to - from < size / 2).length).toBeGreaterThan(20);
  const root = new Matrix(factor.columns.map((own) => Array.from(own)));
  const wanted = new Matrix(column(size, (a) => column(size, (b) => kernel(a, b))));
  expect(root.transpose().mmul(root).sub(wanted).abs().max()).toBeLessThan(1e-9);
});

test("distribution functions give R's values", () => {
  expect(studentQuantile(0.975, 1.5)).toBeCloseTo(6.01666310443, 9);
  expect(studentQuantile(0.975, 7)).toBeCloseTo(2.36462425159, 9);
  expect(studentQuantile(0.975, 1e5)).toBeCloseTo(1.95998770753, 7);
  expect(betaCdf(0.3, 2.5, 7)).toBeCloseTo(0.641222462972, 10);
  expect(gammaCdf(1e11 + 2e5, 1e11)).toBeCloseTo(0.7364555781, 7);
  expect(betaCdf(0.5003, 1e6, 1e6)).toBeCloseTo(0.801928037158, 7);
});

test.each([-30, -1, 0.2, 5])("the closed forms of t with 4 degrees of freedom hold at %d", (t) => {
  expect(student4.cdf(t)).toBeCloseTo(studentCdf(t, 4), 12);
  expect(student4.quantile(student4.cdf(t))).toBeCloseTo(t, 7);
  expect(student4.density(t)).toBeCloseTo((studentCdf(t + 1e-4, 4) - studentCdf(t - 1e-4, 4)) / 2e-4, 7);
});

test("quantiles interpolate as R's default does", () => {
  expect([0, 0.1, 0.5, 1].map((p) => quantileInPlace(Float64Array.of(9, 1, 3, 3, 7, 2), p))).toEqual([1, 1.5, 3, 9]);
});

test.each([
  ["scattered", () => normal()],
  ["sorted", (i) => i],
  ["peaked", (i) => -Math.abs(i - 100_000)],
  ["tied", (i) => i % 3],
  ["equal", () => 1],
])("selection from %s values gives what a sort does", (_, valueAt) => {
  const values = Float64Array.from(column(200_000, valueAt));
  const sorted = values.toSorted();
  for (const rank of [0, 777, 100_000, 199_999]) {
    const own = values.slice();
    select(own, rank);
    expect(own[rank]).toBe(sorted[rank]);
    expect(own.every((value, i) => (i < rank ? value <= own[rank] : value >= own[rank]))).toBe(true);
  }
});

test("the mode of a normal density gives its moments", () => {
  const density = ([x, y, z]) =>
    -(((x - 4) / 0.1) ** 2 + ((y + 9 - 0.5 * (x - 4)) / 2) ** 2 + ((z - 1 + (x - 4) - 0.2 * (y + 9)) / 0.7) ** 2) / 2;
  const { at, sd, slopes } = findMode(density, { at: [0, 0, 0], sd: [1, 1, 1] }, 1e-9);
  const wanted = [4, -9, 1, 0.1, 2, 0.7, 0.5, -1, 0.2];
  [...at, ...sd, ...slopes.flat()].forEach((value, i) => expect(value).toBeCloseTo(wanted[i], 3));
});
