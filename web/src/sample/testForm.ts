/** Adding a test, changing its method and limits, renaming it and removing it. */
import { clone, create } from "@bufbuild/protobuf";

import { samples } from "@/api/clients";
import { newestMethods, rulesOf, type Rules } from "@/api/methods";
import { LimitSchema } from "@/gen/platecount/v1/cfu_pb";
import { SampleSchema, TestSchema, type Sample, type Test } from "@/gen/platecount/v1/records_pb";
import { openForm, REASON, type Answers, type Field } from "@/dialogs";
import { typedNumber } from "@/numbers";

import { timeField, typedTime } from "./times";

const BOUNDS = { minimum: "Minimum", alert: "Alert limit", maximum: "Action limit" } as const;
const text = (value: number | undefined) => String(value ?? "");
const limitable = (rules: Rules) => Object.keys({ ...rules.classes, ...rules.sums });

/** The fields of a test, and a function that puts their answers into one. */
export async function testForm(
  before: Test,
): Promise<[Field[], (test: Test, answers: Answers) => void]> {
  const options = new Map((await newestMethods()).map((each) => [each.name, each]));
  const newest = options.get(before.method);
  let chosen = before.method || undefined;
  if (newest && newest.version !== before.methodVersion) {
    chosen = `${before.method}, version ${before.methodVersion}`;
    options.delete(before.method);
    options.set(chosen, {
      name: before.method,
      version: before.methodVersion,
      rules: await rulesOf(before),
    });
    options.set(`${newest.name}, version ${newest.version} (newest)`, newest);
  }
  const rules = (answers: Answers) => options.get(answers.method!)!.rules;
  const classes = new Set(["", ...[...options.values()].flatMap((each) => limitable(each.rules))]);
  const limitFields = [...classes].flatMap((className) =>
    Object.entries(BOUNDS).map(([bound, label]) => ({
      name: `${bound} ${className}`,
      label: className ? `${label}, ${className}` : label,
      value: text(before.limits.find((each) => each.className === className)?.[bound as "alert"]),
      shown: (answers: Answers) => !className || limitable(rules(answers)).includes(className),
    })),
  );
  const fields: Field[] = [
    { name: "method", label: "Method", choices: [...options.keys()], value: chosen },
    ...limitFields,
    {
      name: "grade",
      label: "Or grade",
      value: before.grade,
      shown: (answers) => Object.keys(rules(answers).grades).length > 0,
    },
    { name: "mediumLot", label: "Medium lot", value: before.mediumLot },
    timeField("plated", "Plated", before.startTime),
    { name: "celsius", label: "Incubation (°C)", value: text(before.incubationCelsius) },
    { name: "hours", label: "Incubation (h)", value: text(before.incubationHours) },
  ];

  function limitOf(className: string, answers: Answers) {
    const bounds = Object.entries(BOUNDS).map(([bound, label]) => [
      bound,
      typedNumber(label, answers[`${bound} ${className}`]!),
    ]);
    const given = bounds.filter(([, value]) => value !== undefined);
    return given.length ? [create(LimitSchema, { className, ...Object.fromEntries(given) })] : [];
  }

  function fill(test: Test, answers: Answers): void {
    const { name, version } = options.get(answers.method!)!;
    Object.assign(test, {
      code: answers.code ?? test.code,
      method: name,
      // The server may have to mend a version before a new test can follow it.
      methodVersion: answers.method === chosen || before.method === name ? version : 0,
      grade: answers.grade,
      mediumLot: answers.mediumLot,
      limits: [...classes].flatMap((className) => limitOf(className, answers)),
      startTime: typedTime(answers.plated, before.startTime),
      incubationCelsius: typedNumber("The temperature", answers.celsius!),
      incubationHours: typedNumber("The hours", answers.hours!),
    });
  }

  return [fields, fill];
}

export const CODE: Field = { name: "code", label: "Test", needed: true, hint: "Such as TVC" };

/** With no code, a new test. */
export async function editTest(old: Sample, code?: string): Promise<boolean> {
  const index = old.tests.findIndex((test) => test.code === code);
  const [fields, fill] = await testForm(old.tests[index] ?? create(TestSchema));
  return openForm({
    title: code ? `Change the test ${code}` : "Add a test",
    button: "Save",
    fields: [...(code ? [] : [CODE]), ...fields, REASON],
    act(answers) {
      const sample = clone(SampleSchema, old);
      if (!code) sample.tests.push(create(TestSchema));
      fill(sample.tests.at(index)!, answers);
      return samples.updateSample({ sample, reason: answers.reason });
    },
  });
}

export function renameTest({ id, etag }: Sample, testCode: string): Promise<boolean> {
  return openForm({
    title: `Rename the test ${testCode}`,
    text: "Its plates follow it.",
    button: "Rename",
    fields: [{ ...CODE, value: testCode }, REASON],
    act: ({ code, reason }) =>
      samples.renameTest({ sampleId: id, etag, testCode, newCode: code, reason }),
  });
}

export function removeTest(old: Sample, code: string): Promise<boolean> {
  const sample = { ...old, tests: old.tests.filter((test) => test.code !== code) };
  return openForm({
    title: `Remove the test ${code}`,
    text: "Its plates must be moved or void. The history keeps it.",
    button: "Remove",
    fields: [REASON],
    act: ({ reason }) => samples.updateSample({ sample, reason }),
  });
}
