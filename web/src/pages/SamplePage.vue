<script setup lang="ts">
import { computed, ref } from "vue";

import { download, plates as api, samples } from "@/api/clients";
import { hasRole } from "@/api/session";
import ExportButtons from "@/components/ExportButtons.vue";
import { useLoaded } from "@/loading";
import ControlFailures from "@/sample/ControlFailures.vue";
import { editSample, editTest } from "@/sample/sampleForm";
import SampleHistory from "@/sample/SampleHistory.vue";
import TestCard from "@/sample/TestCard.vue";
import { samplePath, codeText, formatTime } from "@/format";

const props = defineProps<{ id: string }>();
const history = ref(false);
const { data, problem, reload } = useLoaded(load, () => props.id, true);

/** The sample is read first: if a plate changes after that, its etag is stale and cannot sign. */
async function load() {
  const sample = await samples.getSample({ sampleId: props.id });
  return { sample, plates: (await api.listPlates({ sampleId: props.id, pageSize: 500 })).plates };
}

const facts = computed(() => {
  const { kind, product, batch, samplingPoint, sampleTime, fields } = data.value!.sample;
  const usual = {
    Kind: kind === "sample" ? "" : codeText(kind),
    Product: product,
    Batch: batch,
    "Sampling point": samplingPoint,
    Sampled: formatTime(sampleTime),
  };
  return [...Object.entries(usual), ...Object.entries(fields)].filter(([, value]) => value);
});
</script>

<template>
  <div class="page stack">
    <v-alert v-if="problem" type="error" :text="problem" />
    <template v-if="data?.sample.id === id">
      <div class="row">
        <h1>{{ id }}</h1>
        <v-spacer />
        <template v-if="hasRole('technician')">
          <v-btn variant="text" @click="editSample(data.sample).then(reload)">Change</v-btn>
          <v-btn variant="text" @click="editTest(data.sample).then(reload)">Add a test</v-btn>
        </template>
        <v-btn variant="tonal" @click="samples.getReport({ sampleId: id }).then(download)"
          >PDF report</v-btn
        >
        <ExportButtons :sample-id="id" />
      </div>
      <p class="row ga-4">
        <span v-for="[name, value] in facts" :key="name"
          ><span class="quiet">{{ name }}</span> {{ value }}</span
        >
        <span v-for="control in data.sample.controlIds" :key="control"
          ><span class="quiet">Control </span
          ><router-link :to="samplePath(control)">{{ control }}</router-link></span
        >
      </p>
      <ControlFailures :sample="data.sample" @changed="reload" />
      <TestCard
        v-for="test in data.sample.tests"
        :key="test.code"
        :test="test"
        v-bind="data"
        @changed="reload"
      />
      <div>
        <v-btn variant="text" :aria-expanded="history" @click="history = !history">History</v-btn>
      </div>
      <v-card v-if="history"><SampleHistory v-bind="data" /></v-card>
    </template>
  </div>
</template>
