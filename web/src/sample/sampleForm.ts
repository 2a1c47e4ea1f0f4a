/** Creating a sample, and changing its details. */
import { clone, create } from "@bufbuild/protobuf";

import { samples } from "@/api/clients";
import { BasisSchema } from "@/gen/platecount/v1/cfu_pb";
import { SampleSchema, type Sample } from "@/gen/platecount/v1/records_pb";
import { openForm, REASON, type Answers, type Field } from "@/dialogs";
import { typedNumber, typedWhole } from "@/numbers";

import { BASES, USED_BY } from "./bases";
import { CODE, testForm } from "./testForm";
import { timeField, typedTime } from "./times";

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

function sampleFields(sample: Sample): Field[] {
  const amounts = Object.entries(AMOUNTS) as [keyof typeof AMOUNTS, string][];
  const own = Object.entries(sample.fields).map(([name, value]) => `${name}: ${value}`);
  return [
    { name: "customer", label: "Customer", value: sample.customer },
    { name: "product", label: "Product", value: sample.product },
    { name: "batch", label: "Batch", value: sample.batch },
    { name: "samplingPoint", label: "Sampling point", value: sample.samplingPoint },
    timeField("time", "Sampled", sample.sampleTime),
    timeField("received", "Received", sample.receiveTime),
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
  const { customer, product, batch, samplingPoint, time, received, own } = answers;
  const amounts = Object.entries(AMOUNTS).map(([name, label]) => [
    name,
    typedNumber(label, answers[name]!),
  ]);
  Object.assign(sample, { customer, product, batch, samplingPoint });
  sample.basis = create(BasisSchema, {
    kind: answers.basis,
    samplerHoles: typedWhole("Holes", answers.samplerHoles!),
    ...Object.fromEntries(amounts),
  });
  sample.controlIds = answers
    .controls!.split(";")
    .map((id) => id.trim())
    .filter(Boolean);
  sample.sampleTime = typedTime(time, sample.sampleTime);
  sample.receiveTime = typedTime(received, sample.receiveTime);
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

/** With no sample, a new one. Resolves to what was saved. */
export async function editSample(old?: Sample): Promise<Sample | undefined> {
  const blank = create(SampleSchema, { tests: [{}] });
  const first: Field[] = [
    { name: "id", label: "Sample", needed: true },
    { name: "kind", label: "Kind", choices: ["sample", "blank", "positive_control"] },
  ];
  const [testFields, fillTest] = await testForm(blank.tests[0]!);
  let saved: Sample | undefined;
  await openForm({
    title: old ? `Change ${old.id}` : "New sample",
    button: "Save",
    fields: old
      ? [...sampleFields(old), REASON]
      : [...first, { ...CODE, value: "count" }, ...testFields, ...sampleFields(blank)],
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
