/** One open plate: its edits, undo and redo, and getting them safely to the server. */
import { Code } from "@connectrpc/connect";
import { computed, shallowRef } from "vue";

import { isCode, plates, samples } from "@/api/clients";
import { hasRole } from "@/api/session";
import type { Edit } from "@/gen/platecount/v1/plate_pb";
import type { Plate, Sample } from "@/gen/platecount/v1/records_pb";
import { errorMessage, isOffline, notify } from "@/notifications";
import { plateName, reportedReading } from "@/format";

import { storeDraft, storedDraft } from "./drafts";
import { applyEdits, rebased } from "./marks";
import { load, type Loaded } from "./prefetch";

const PAUSE_MS = 200;
const RETRY_MS = 1500;

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const dishOf = (edits: Edit[]) => edits.findLast((each) => each.kind === "move_dish")?.dish;

export type Review = ReturnType<typeof openReview>;

export function openReview(first: Loaded) {
  const id = first.plate.id;
  const plate = shallowRef(first.plate);
  const machine = shallowRef(first.machine);
  const sample = shallowRef<Sample>();
  const reading = computed(() => reportedReading(plate.value));
  const edits = shallowRef(reading.value.edits);
  const undone = shallowRef<Edit[]>([]);
  /** The reading and the saved edits that `edits` grew from. */
  const base = shallowRef({ reading: reading.value.number, edits: edits.value });
  const offline = shallowRef(false);
  const saveError = shallowRef("");

  const test = computed(() =>
    sample.value?.tests.find((each) => each.code === plate.value.place?.testCode),
  );
  const unsaved = computed(() => !same(edits.value, base.value.edits));
  const otherReading = computed(() => base.value.reading !== reading.value.number);
  const conflict = computed(
    () => unsaved.value && (otherReading.value || !same(base.value.edits, reading.value.edits)),
  );
  const locked = computed(
    () =>
      !hasRole("technician") ||
      plate.value.state === "void" ||
      Boolean(test.value?.signatures.length),
  );
  const editable = computed(
    () => !locked.value && !conflict.value && Boolean(machine.value) && !reading.value.handCount,
  );
  const shownEdits = computed(() => (otherReading.value ? reading.value.edits : edits.value));
  const marks = computed(() => applyEdits(machine.value?.result.colonies ?? [], shownEdits.value));
  const dish = computed(() => dishOf(shownEdits.value) ?? machine.value?.result.dish);
  const flagRegions = computed(() => machine.value?.result.flagRegions ?? []);
  const highlightedFlag = shallowRef("");

  let timer: number | undefined;
  let saving = Promise.resolve();

  function saveDraft(): void {
    const draft = {
      name: plateName(plate.value),
      reading: base.value.reading,
      base: base.value.edits,
      edits: edits.value,
    };
    storeDraft(id, unsaved.value ? draft : undefined);
  }

  /** Takes the server's plate. Unsaved edits stay unless the server turns out to have them. */
  function receive(latest: Plate): void {
    plate.value = latest;
    const { number, edits: saved } = reading.value;
    if (!unsaved.value || (!otherReading.value && same(saved, edits.value))) {
      if (otherReading.value) undone.value = [];
      [edits.value, base.value] = [saved, { reading: number, edits: saved }];
    }
    saveDraft();
    void loadSample();
  }

  async function loadSample(): Promise<void> {
    const sampleId = plate.value.place?.sampleId;
    sample.value = sampleId
      ? await samples.getSample({ sampleId }).catch(() => sample.value)
      : undefined;
  }

  async function reload(): Promise<void> {
    const loaded = await load(id);
    machine.value = loaded.machine;
    receive(loaded.plate);
  }

  async function send(): Promise<void> {
    while (unsaved.value && !conflict.value) {
      const [sent, dishBefore] = [edits.value, dishOf(base.value.edits)];
      try {
        const saved = await plates.editPlate({ plateId: id, etag: plate.value.etag, edits: sent });
        const searchedAgain = saved.reportedReading !== base.value.reading;
        if (searchedAgain) notify("The wider outline is being searched, as a new reading.");
        base.value = { ...base.value, edits: searchedAgain ? edits.value : sent };
        receive(saved);
        if (!same(dishBefore, dishOf(sent))) await reload();
      } catch (error) {
        if (!isCode(error, Code.Aborted)) throw error;
        await reload();
      }
    }
  }

  /** Resolves once the server has every edit, or once it is clear that it cannot have them now. */
  function save(): Promise<void> {
    clearTimeout(timer);
    saving = saving.then(send).then(
      () => void ([offline.value, saveError.value] = [false, ""]),
      (error) => {
        offline.value = isOffline(error);
        saveError.value = offline.value ? "" : errorMessage(error);
        if (offline.value) timer = window.setTimeout(save, RETRY_MS);
      },
    );
    return saving;
  }

  function change(next: Edit[], redoable: Edit[]): void {
    [edits.value, undone.value, saveError.value] = [next, redoable, ""];
    saveDraft();
    clearTimeout(timer);
    timer = window.setTimeout(save, PAUSE_MS);
  }

  function resolve(keepMine: boolean): void {
    const { number, edits: theirs } = reading.value;
    const merged = keepMine
      ? rebased(base.value.edits, edits.value, theirs, machine.value?.result.colonies.length ?? 0)
      : theirs;
    base.value = { reading: number, edits: theirs };
    change(merged, []);
  }

  const draft = storedDraft(id);
  if (draft)
    [base.value, edits.value] = [{ reading: draft.reading, edits: draft.base }, draft.edits];
  receive(first.plate);
  void save();

  return {
    plate,
    machine,
    sample,
    test,
    reading,
    marks,
    dish,
    flagRegions,
    highlightedFlag,
    edits: shownEdits,
    unsaved,
    offline,
    saveError,
    conflict,
    otherReading,
    locked,
    editable,
    reload,
    save,
    resolve,
    add: (one: Edit) => editable.value && change([...edits.value, one], []),
    undo: () =>
      editable.value &&
      edits.value.length &&
      change(edits.value.slice(0, -1), [...undone.value, edits.value.at(-1)!]),
    redo: () =>
      editable.value &&
      undone.value.length &&
      change([...edits.value, undone.value.at(-1)!], undone.value.slice(0, -1)),
    /** Stops retrying. What is unsaved stays in its draft, for when the plate is next opened. */
    close: () => save().then(() => clearTimeout(timer)),
  };
}
