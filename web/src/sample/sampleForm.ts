/** Creating a sample, changing it or one of its tests, and adding a test. */
import { clone, create } from "@bufbuild/protobuf";
import { timestampDate, timestampFromDate } from "@bufbuild/protobuf/wkt";

import { samples } from "@/api/clients";
import { methodNames } from "@/api/methods";
import { BasisSchema, LimitSchema } from "@/gen/platecount/v1/cfu_pb";
import { SampleSchema, TestSchema, type Sample, type Test } from "@/gen/platecount/v1/records_pb";
import { openForm, REASON, type Answers, type Field } from "@/dialogs";
import { typedNumber, typedWhole } from "@/numbers";

import { BASES, USED_BY } from "./bases";

const AMOUNTS = {
  areaCm2: "Area (cm²)",
  suspensionMl: "Swab in (mL)",
  airLitres: "Air (litres)",
  exposureMinutes: "Exposed (min)",
} as const;

const forBasis = (field: Field): Field => ({
  ...field,
  shown: ({ basis }) => USED_BY[field.name]?.includes(basis!) ?? true,
});
const text = (value: number | undefined) => String(value ?? "");

function localTime(sample: Sample): string {
  if (!sample.sampleTime) return "";
  const date = timestampDate(sample.sampleTime);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function sampleFields(sample: Sample): Field[] {
  const amounts = Object.entries(AMOUNTS) as [keyof typeof AMOUNTS, string][];
  const own = Object.entries(sample.fields).map(([name, value]) => `${name}: ${value}`);
  return [
    { name: "product", label: "Product", value: sample.product },
    { name: "batch", label: "Batch", value: sample.batch },
    { name: "samplingPoint", label: "Sampling point", value: sample.samplingPoint },
    { name: "time", label: "Sampled", kind: "datetime-local", value: localTime(sample) },
    { name: "basis", label: "Result per", choices: ["", ...BASES], value: sample.basis?.kind },
    ...amounts.map(([name, label]) => ({
      name,
      label,
      value: text(sample.basis?.[name] || undefined),
    })),
    {
      name: "samplerHoles",
      label: "Sampler's holes",
      value: text(sample.basis?.samplerHoles || undefined),
    },
    { name: "controls", label: "Controls", value: sample.controlIds.join("; ") },
    {
      name: "own",
      label: "Your own fields",
      kind: "textarea",
      value: own.join("\n"),
      hint: "One a line, as Name: value",
    },
  ].map((field) => forBasis(field as Field));
}

function fillSample(sample: Sample, answers: Answers): void {
  const { product, batch, samplingPoint, time, own } = answers;
  const amounts = Object.entries(AMOUNTS).map(([name, label]) => [
    name,
    typedNumber(label, answers[name]!),
  ]);
  Object.assign(sample, { product, batch, samplingPoint });
  sample.basis = create(BasisSchema, {
    kind: answers.basis,
    samplerHoles: typedWhole("Holes", answers.samplerHoles!),
    ...Object.fromEntries(amounts),
  });
  sample.controlIds = answers
    .controls!.split(";")
    .map((id) => id.trim())
    .filter(Boolean);
  if (time !== localTime(sample))
    sample.sampleTime = time ? timestampFromDate(new Date(time)) : undefined;
  const lines = own!.split("\n").filter((line) => line.trim());
  sample.fields = Object.fromEntries(
    lines.map((line) =>
      /^(.*?)(?::\s(.*))?$/
        .exec(line)!
        .slice(1)
        .map((part) => part ?? ""),
    ),
  );
}

async function testFields(test: Test): Promise<Field[]> {
  const limit = test.limits.find((each) => !each.className);
  return [
    { name: "code", label: "Test", value: test.code || "count", needed: true },
    {
      name: "method",
      label: "Method",
      choices: await methodNames(),
      value: test.method || undefined,
    },
    { name: "alert", label: "Alert limit", value: text(limit?.alert) },
    { name: "maximum", label: "Action limit", value: text(limit?.maximum) },
    { name: "grade", label: "Or grade", value: test.grade },
    { name: "mediumLot", label: "Medium lot", value: test.mediumLot },
    { name: "celsius", label: "Incubation (°C)", value: text(test.incubationCelsius) },
    { name: "hours", label: "Incubation (h)", value: text(test.incubationHours) },
  ];
}

function fillTest(test: Test, { code, method, grade, mediumLot, ...answers }: Answers): void {
  const bounds = {
    alert: typedNumber("The alert limit", answers.alert!),
    maximum: typedNumber("The action limit", answers.maximum!),
  };
  const total = test.limits.find((each) => !each.className);
  if (total) Object.assign(total, bounds);
  else if ((bounds.alert ?? bounds.maximum) !== undefined)
    test.limits.push(create(LimitSchema, bounds));
  Object.assign(test, {
    code,
    method,
    grade,
    mediumLot,
    methodVersion: method === test.method ? test.methodVersion : 0,
  });
  test.incubationCelsius = typedNumber("The temperature", answers.celsius!);
  test.incubationHours = typedNumber("The hours", answers.hours!);
}

/** With no sample, a new one. Resolves to what was saved. */
export async function editSample(old?: Sample): Promise<Sample | undefined> {
  const blank = create(SampleSchema, { tests: [{}] });
  const first: Field[] = [
    { name: "id", label: "Sample", needed: true },
    { name: "kind", label: "Kind", choices: ["sample", "blank", "positive_control"] },
  ];
  let saved: Sample | undefined;
  await openForm({
    title: old ? `Change ${old.id}` : "New sample",
    button: "Save",
    fields: old
      ? [...sampleFields(old), REASON]
      : [...first, ...(await testFields(blank.tests[0]!)), ...sampleFields(blank)],
    async act(answers) {
      const sample = clone(SampleSchema, old ?? blank);
      fillSample(sample, answers);
      if (old) return (saved = await samples.updateSample({ sample, reason: answers.reason }));
      fillTest(sample.tests[0]!, answers);
      saved = await samples.createSample({
        sample: { ...sample, id: answers.id!, kind: answers.kind! },
      });
    },
  });
  return saved;
}

/** With no code, a new test. */
export async function editTest(old: Sample, code?: string): Promise<boolean> {
  const index = old.tests.findIndex((test) => test.code === code);
  return openForm({
    title: code ? `Change the test ${code}` : "Add a test",
    button: "Save",
    fields: [...(await testFields(old.tests[index] ?? create(TestSchema))), REASON],
    act(answers) {
      const sample = clone(SampleSchema, old);
      if (!code) sample.tests.push(create(TestSchema));
      fillTest(sample.tests.at(index)!, answers);
      return samples.updateSample({ sample, reason: answers.reason });
    },
  });
}
