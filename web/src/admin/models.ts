/** The models that a server can count with. */
import { models } from "@/api/clients";
import type { Model } from "@/gen/platecount/v1/models_pb";
import { openForm, REASON } from "@/dialogs";
import { actorName, formatTime } from "@/format";

import type { Section } from "./sections";

const COUNTS_WITH = /^(bundle\.json|[a-z_]+\/\d+\/model\.onnx)$/;
const UNCHANGED = "Plates that are counted or waiting keep the model they have.";

function nameOf({ label, version }: Model): string {
  return label ? `${label} (${version})` : version;
}

function status({ promoted, promotedBy, retired, waiting }: Model): string {
  if (waiting) return "waiting to be promoted";
  if (!promoted) return retired ? "retired" : "registered";
  return promotedBy === "system"
    ? "in use, though no admin has chosen it"
    : `in use, promoted by ${actorName(promotedBy)}`;
}

function promote(model: Model): Promise<boolean> {
  return openForm({
    title: `Promote ${nameOf(model)}`,
    text: `It will count every new photo whose method names no model. ${UNCHANGED}`,
    button: "Promote",
    fields: [REASON],
    act: ({ reason }) => models.promoteModel({ version: model.version, reason }),
  });
}

function keep(model: Model): Promise<boolean> {
  return openForm({
    title: `Keep ${nameOf(model)}`,
    text: "It goes on counting. The model that waits stays registered, and can be promoted later.",
    button: "Keep",
    fields: [REASON],
    act: ({ reason }) => models.promoteModel({ version: model.version, reason }),
  });
}

/** Empty unless a model waits for an admin. */
export async function waitingNotice(): Promise<string> {
  const all = (await models.listModels({})).models;
  const waiting = all.find((model) => model.waiting);
  const inUse = all.find((model) => model.promoted);
  if (!waiting) return "";
  const meanwhile = inUse
    ? `${nameOf(inUse)} goes on counting`
    : "no photo is counted, since the model that made these records is gone";
  return `A new model, ${nameOf(waiting)}, is waiting. Until you promote it under Models, ${meanwhile}.`;
}

function rollBack(from: Model, to: Model): Promise<boolean> {
  return openForm({
    title: `Roll back to ${nameOf(to)}`,
    text: UNCHANGED,
    button: "Roll back",
    fields: [REASON],
    act: ({ reason }) => models.rollBackModel({ fromVersion: from.version, reason }),
  });
}

function retire(model: Model): Promise<boolean> {
  return openForm({
    title: `Retire ${nameOf(model)}`,
    text: "Its results stay. To use it after this, register it again.",
    button: "Retire",
    fields: [REASON],
    act: ({ reason }) => models.retireModel({ version: model.version, reason }),
  });
}

async function register(chosen: File[], label?: string): Promise<Model> {
  const files: Record<string, Uint8Array> = {};
  for (const file of chosen) {
    const path = file.webkitRelativePath.replace(/^[^/]*\//, "");
    if (COUNTS_WITH.test(path)) files[path] = new Uint8Array(await file.arrayBuffer());
  }
  return models.registerModel({
    files,
    label: label || chosen[0]?.webkitRelativePath.split("/")[0],
  });
}

export const modelSection: Section = {
  columns: ["Version", "Label", "Classes", "Registered", "Status"],
  adding: "New model",
  async rows() {
    const all = (await models.listModels({})).models;
    return all.toReversed().map((model) => {
      const { version, label, classes, createTime, promoted, retired } = model;
      const replaced = all.find((other) => other.version === model.replacedVersion);
      const actions: Record<string, () => Promise<boolean>> = {};
      if (promoted && all.some((other) => other.waiting)) actions["Keep"] = () => keep(model);
      if (!promoted && !retired) actions["Promote"] = () => promote(model);
      if (!promoted && !retired && !model.waiting) actions["Retire"] = () => retire(model);
      if (promoted && replaced) actions["Roll back"] = () => rollBack(model, replaced);
      return {
        cells: [version, label, classes.join(", "), formatTime(createTime), status(model)],
        actions,
      };
    });
  },
  add() {
    let chosen: File[] = [];
    return openForm({
      title: "New model",
      text: "It counts nothing until it is promoted, or a method names it.",
      button: "Register",
      fields: [
        {
          name: "folder",
          label: "The folder that training wrote",
          needed: true,
          folder: (files) => (chosen = files),
        },
        { name: "label", label: "Label", hint: "By default, the folder's name", wide: true },
      ],
      act: ({ label }) => register(chosen, label),
    });
  },
};
