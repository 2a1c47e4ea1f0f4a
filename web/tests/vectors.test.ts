/** The app's side of tests/app_vectors.json. tests/test_app_vectors.py is the server's. */
import { create, fromJson, type JsonValue } from "@bufbuild/protobuf";
import { expect, test } from "vitest";

import { dilutionText, dilutionValue, intervalText } from "@/format";
import { ColonySchema, EditSchema } from "@/gen/platecount/v1/plate_pb";
import { OperationSchema } from "@/gen/platecount/v1/records_pb";
import { isIgnored } from "@/intake/dropped";
import { typedNumber, typedWhole } from "@/numbers";
import { applyEdits } from "@/review/marks";
import { replay } from "@/review/operations";
import { BASES, USED_BY } from "@/sample/bases";

import vectors from "../../tests/app_vectors.json";

test.each(vectors.edits)("edits: $name", ({ edits, after }) => {
  const colonies = vectors.colonies.map(({ x, y, label, reason, unsure }, id) => {
    const box = { x: x - 12, y: y - 12, width: 24, height: 24 };
    return create(ColonySchema, { id, box, label, reason, unsure, counted: !reason });
  });
  const marks = applyEdits(
    colonies,
    edits.map((each) => fromJson(EditSchema, each as JsonValue)),
    ["plus", "minus"],
  );
  expect(marks.map(({ label, reason, unsure }) => [label, reason, unsure])).toEqual(after);
  expect(marks.map(({ counted }) => counted)).toEqual(after.map(([, reason]) => !reason));
});

test.each(vectors.operations)("operations: $name", ({ base = [], operations, edits }) => {
  const replayed = replay(
    base.map((each) => fromJson(EditSchema, each)),
    operations.map((each) => fromJson(OperationSchema, each as JsonValue)),
    vectors.colonies.length,
  );
  expect(replayed.map((each) => [each.kind, each.colonyIds, each.circles.length])).toEqual(edits);
});

test.each(vectors.numbers)("the number $typed", ({ typed, number, whole }) => {
  for (const [read, value] of [
    [typedNumber, number],
    [typedWhole, whole ? number : null],
  ] as const) {
    if (value === null) expect(() => read("It", typed)).toThrow();
    else expect(read("It", typed)).toBe(value);
  }
});

test.each(vectors.dilutions)("the dilution $stored", ({ stored, shown, value }) => {
  expect([dilutionText(stored), dilutionValue(stored)]).toEqual([shown, value]);
});

test.each(vectors.intervals)("the interval $text", (interval) => {
  expect(intervalText(interval)).toBe(interval.text);
});

test.each(Object.entries(vectors.ignored))("whether %s is ignored", (name, ignored) => {
  expect(isIgnored(name)).toBe(ignored);
});

test("the bases and their amounts", () => {
  const amounts = Object.entries(USED_BY).map(([name, bases]) => [
    name.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`),
    bases,
  ]);
  expect([BASES, Object.fromEntries(amounts)]).toEqual([vectors.bases, vectors.amounts]);
});
