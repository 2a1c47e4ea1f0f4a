<script setup lang="ts">
import { mdiBarcodeScan } from "@mdi/js";
import { computed, reactive, ref, shallowRef } from "vue";

import { plates } from "@/api/clients";
import { methodNames } from "@/api/methods";
import ChoiceField from "@/components/ChoiceField.vue";
import type { Place } from "@/gen/platecount/v1/records_pb";
import { droppedFiles, isIgnored } from "@/intake/dropped";
import { addFile, sendChosen, uploads } from "@/intake/uploads";
import UploadTable from "@/intake/UploadTable.vue";
import WebcamView from "@/intake/WebcamView.vue";
import WorklistDialog from "@/intake/WorklistDialog.vue";
import { useLoaded } from "@/loading";
import { editSample } from "@/sample/sampleForm";
import { placeText, plural } from "@/format";
import { typedWhole } from "@/numbers";

const { data: methods } = useLoaded(methodNames);
const { data: awaited, reload } = useLoaded(
  async () => (await plates.listAwaitedPlates({})).places,
  undefined,
  true,
);
const batch = reactive({
  sample: "",
  test: "",
  method: "iso-7218-2007",
  dilutions: "",
  volume: "1",
  replicates: "",
});
const pickers = {
  files: ref<HTMLInputElement>(),
  folder: ref<HTMLInputElement>(),
  phone: ref<HTMLInputElement>(),
};
const scanned = ref("");
const webcam = ref(false);
const worklist = shallowRef<{ name: string; content: Uint8Array; close: () => void }>();
/** Where the next photo goes, when one is working through the worklist. */
const next = ref<Place>();
const ready = computed(() => uploads.filter((upload) => upload.chosen && upload.stage === "ready"));

const key = (...parts: unknown[]) => parts.join("|");
const keyOf = (p: Place) => key(p.sampleId, p.testCode, p.dilution, p.volumeMl, p.replicate);
const stillToCome = computed(() => {
  const taken = new Set(
    uploads.map(({ place: p }) => key(p.sample, p.test, p.dilution, p.volume, p.replicate)),
  );
  return (awaited.value ?? []).filter((place) => !taken.has(keyOf(place)));
});

function advance() {
  const index = (awaited.value ?? []).findIndex(
    (place) => next.value && keyOf(place) === keyOf(next.value),
  );
  next.value = awaited.value?.slice(index + 1).find((place) => stillToCome.value.includes(place));
}

async function take(files: File[]) {
  const shown = files.filter((file) => !isIgnored(file.webkitRelativePath || file.name));
  for (const file of shown.sort((a, b) =>
    a.name.localeCompare(b.name, undefined, { numeric: true }),
  )) {
    if (/\.(csv|tsv|xlsx|xls|ods)$/i.test(file.name)) await importWorklist(file);
    else {
      addFile(file, next.value);
      if (next.value) advance();
    }
  }
}

function picked(event: Event) {
  const input = event.target as HTMLInputElement;
  const files = [...input.files!];
  input.value = "";
  return take(files);
}

async function importWorklist(file: File) {
  const content = new Uint8Array(await file.arrayBuffer());
  await new Promise<void>((close) => (worklist.value = { name: file.name, content, close }));
  worklist.value = undefined;
  await reload();
}

async function scan() {
  const barcode = scanned.value.trim();
  scanned.value = "";
  if (!barcode) return;
  const { places } = await plates.listAwaitedPlates({ barcode });
  const open = new Set(stillToCome.value.map(keyOf));
  next.value = places.find((place) => open.has(keyOf(place))) ?? places[0];
  batch.sample = next.value?.sampleId ?? barcode;
}

/** The ticked photos, in order, fill each dilution with its replicates. */
function assign() {
  const dilutions = batch.dilutions.split(/[;\s]+|,\s+/).filter(Boolean);
  const each =
    typedWhole("Replicates", batch.replicates) || ready.value.length / (dilutions.length || 1);
  if (!Number.isInteger(each) || each * (dilutions.length || 1) < ready.value.length)
    throw new Error(
      `${plural(ready.value.length, "photo")} do not fit ${plural(dilutions.length, "dilution")}: give the number of replicates, or untick some`,
    );
  const numbered = dilutions.length > 1 || batch.replicates;
  ready.value.forEach((upload, index) => {
    const [dilution = "", replicate] = [
      dilutions[Math.floor(index / each)],
      numbered ? String((index % each) + 1) : "",
    ];
    upload.place = {
      sample: batch.sample,
      test: batch.test,
      dilution,
      volume: batch.volume,
      replicate,
    };
  });
}

/** Photos with no sample of their own take the one above, whether or not that was applied. */
async function send() {
  if (batch.sample && ready.value.every((upload) => !upload.place.sample)) assign();
  await sendChosen(batch.method);
  await reload();
}

function clearFinished() {
  uploads.splice(0, uploads.length, ...uploads.filter((upload) => upload.stage !== "done"));
}

async function newSample() {
  batch.sample = (await editSample())?.id ?? batch.sample;
}
</script>

<template>
  <div
    class="page stack"
    @dragover.prevent
    @drop.prevent="droppedFiles($event.dataTransfer!).then(take)"
  >
    <h1>Add plates</h1>
    <v-card class="stack pa-5 drop">
      <p>Drop photos, a folder or a worklist here.</p>
      <div class="row">
        <v-btn color="primary" @click="pickers.files.value!.click()">Choose files</v-btn>
        <v-btn variant="tonal" @click="pickers.folder.value!.click()">Choose a folder</v-btn>
        <v-btn variant="tonal" class="touch-only" @click="pickers.phone.value!.click()"
          >Take a photo</v-btn
        >
        <v-btn variant="tonal" :active="webcam" @click="webcam = !webcam">Webcam</v-btn>
        <v-text-field
          v-model="scanned"
          label="Scan a barcode"
          :prepend-inner-icon="mdiBarcodeScan"
          min-width="220"
          autofocus
          @keydown.enter="scan"
        />
      </div>
      <input :ref="pickers.files" type="file" multiple hidden data-test="files" @change="picked" />
      <input :ref="pickers.folder" type="file" webkitdirectory hidden @change="picked" />
      <input
        :ref="pickers.phone"
        type="file"
        accept="image/*"
        capture="environment"
        hidden
        @change="picked"
      />
      <WebcamView v-if="webcam" @taken="take([$event])" />
      <div v-if="next || stillToCome.length" class="row" aria-live="polite">
        <span v-if="next"
          >The next photo is <strong>{{ next.sampleId }}: {{ placeText(next) }}</strong></span
        >
        <span v-else class="quiet"
          >The worklist awaits {{ plural(stillToCome.length, "plate") }}. Photos are matched to it
          by file name or barcode.</span
        >
        <v-btn size="small" variant="tonal" @click="advance">{{
          next ? "Skip" : "Go through it in order"
        }}</v-btn>
        <v-btn v-if="next" size="small" variant="text" @click="next = undefined">Stop</v-btn>
      </div>
    </v-card>

    <v-card class="stack pa-5">
      <div class="fields">
        <v-text-field v-model="batch.sample" label="Sample" />
        <v-text-field v-model="batch.test" label="Test" hint="If it has several" persistent-hint />
        <ChoiceField v-model="batch.method" label="Method, if it is new" :choices="methods ?? []" />
        <v-text-field
          v-model="batch.dilutions"
          label="Dilutions"
          hint="Such as -2 -3 -4"
          persistent-hint
        />
        <v-text-field v-model="batch.volume" label="Volume (mL)" />
        <v-text-field
          v-model="batch.replicates"
          label="Replicates"
          hint="Of each dilution"
          persistent-hint
        />
      </div>
      <div class="row">
        <v-btn variant="tonal" :disabled="!ready.length" @click="assign"
          >Apply to {{ plural(ready.length, "photo") }}</v-btn
        >
        <v-btn variant="text" @click="newSample">New sample with details</v-btn>
        <v-spacer />
        <v-btn
          v-if="uploads.some((upload) => upload.stage === 'done')"
          variant="text"
          @click="clearFinished"
          >Clear finished</v-btn
        >
        <v-btn color="primary" :disabled="!ready.length" @click="send"
          >Count {{ plural(ready.length, "photo") }}</v-btn
        >
      </div>
    </v-card>
    <v-card v-if="uploads.length"><UploadTable /></v-card>
    <WorklistDialog
      v-if="worklist"
      :name="worklist.name"
      :content="worklist.content"
      :methods="methods ?? []"
      :method="batch.method"
      @close="worklist.close"
    />
  </div>
</template>

<style scoped>
.drop {
  border: 2px dashed #8a9a9e;
}
@media (pointer: fine) {
  .touch-only {
    display: none;
  }
}
</style>
