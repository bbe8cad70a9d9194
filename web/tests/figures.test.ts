import assert from "node:assert/strict";
import { test } from "node:test";

import { duration, memory, percent, stopwatch } from "../src/format";
import { stack } from "../src/pages/plan_layout";

function bands(size: number, ...tenancies: [from: number, until: number, cpus: number][]): string[] {
  const stacked = stack(
    size,
    tenancies.map(([from, until, cpus]) => ({ from, until, cpus })),
  );
  return stacked.map(([, found]) => found.map(({ first, count }) => `${first}+${count}`).join());
}

void test("a job is split only where no band has room for it", () => {
  assert.deepEqual(bands(4, [0, 1, 1], [0.1, 9, 1], [2, 5, 2]), ["0+1", "1+1", "2+2"]);
  assert.deepEqual(bands(4, [0, 1, 1], [0.1, 9, 1], [2, 5, 3]), ["0+1", "1+1", "0+1,2+2"]);
});

void test("on an oversubscribed node a job overlaps the one that ends first", () => {
  assert.deepEqual(bands(2, [0, 9, 1], [0, 5, 1], [1, 3, 1], [2, 3, 8]), ["0+1", "1+1", "1+1", "0+2"]);
});

void test("rounding makes neither none nor all, and the unknown is not zero", () => {
  assert.deepEqual([null, 0, 0.001, 0.5, 0.999, 1].map(percent), ["–", "0%", "<1%", "50%", ">99%", "100%"]);
});

void test("units", () => {
  assert.deepEqual([0, 0.012, 59.7, 3725, 86_460].map(duration), ["0 s", "12 ms", "1 min", "1 h 2 min", "1 d"]);
  assert.deepEqual([7, 5400, 187_200].map(stopwatch), ["0:07", "1:30:00", "2-04:00:00"]);
  assert.deepEqual([0, 1000, 1536, 2 ** 20].map(memory), ["0 MiB", "1,000 MiB", "1.5 GiB", "1 TiB"]);
});
