/** What picked colonies can become: a kind of this plate's, or a colour class of the method's. */
import { stringify } from "smol-toml";

import { samples } from "@/api/clients";
import { openForm } from "@/dialogs";
import { plural } from "@/format";
import type { Method } from "@/gen/platecount/v1/records_pb";
import { notify } from "@/notifications";

import type { Mark } from "../marks";
import { requireSaved } from "../outbox";
import type { Review } from "../review";

export function sortIntoKind(review: Review, picked: Mark[]): Promise<boolean> {
  return openForm({
    title: `Sort ${plural(picked.length, "colony", "colonies")} into a kind`,
    text: "Each kind is counted on this plate. The result does not change.",
    button: "Sort",
    fields: [
      {
        name: "kind",
        label: "Kind",
        needed: true,
        hint: "Such as mould, or large yellow",
        suggestions: review.reading.value.kinds.map(({ name }) => name),
      },
    ],
    async act({ kind }) {
      const label = kind!.trim().replaceAll(/\s+/g, " ");
      if (!label || label.length > 60) throw new Error("a kind's name has 1 to 60 characters");
      review.add({ kind: "sort", label }, picked);
    },
  });
}

export async function defineClass(review: Review, picked: Mark[]): Promise<boolean> {
  const { method, methodVersion, code } = review.test.value!;
  const current = await samples.getMethod({ name: method, version: methodVersion });
  const { agarColour } = review.machine.value!.result;
  const examples = picked.filter(({ colour }) => colour.length);
  if (!examples.length) throw new Error("a colony that was added has no colour: pick others too");
  const reason = (label: string) => `example colonies for ${label}`;
  let saved: Method | undefined;

  function put(label: string, name: string): Promise<Method> {
    const rules = JSON.parse(current.rulesJson);
    const colours = examples.map(({ colour }) => [...colour, ...agarColour]);
    rules.classes[label] = [...(rules.classes[label] ?? []), ...colours];
    return samples.putMethod({
      toml: stringify({ ...rules, name, version: 1 }),
      reason: reason(label),
      replacesVersion: name.trim().toLowerCase() === method ? methodVersion : 0,
    });
  }

  return openForm({
    title: "Use these colonies as a colour class",
    text: "This saves a new version of the method, and counts this test by it. Other tests keep theirs.",
    button: "Save",
    fields: [
      { name: "label", label: "Class", needed: true, hint: "Such as blue" },
      {
        name: "name",
        label: "Method",
        value: current.builtIn ? `${method}-colours` : method,
        needed: true,
      },
    ],
    async act({ label, name }) {
      await requireSaved([review.plate.value.id]);
      saved ??= await put(label!, name!);
      const sample = await samples.getSample({ sampleId: review.sample.value!.id });
      const test = sample.tests.find((each) => each.code === code)!;
      Object.assign(test, { method: saved.name, methodVersion: saved.version });
      await samples.updateSample({ sample, reason: reason(label!) });
      notify(`This test now follows ${saved.name}, version ${saved.version}.`);
      await review.reload();
    },
  });
}
