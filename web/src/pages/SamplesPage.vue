<script setup lang="ts">
import { computed } from "vue";
import { useRouter } from "vue-router";

import { samples } from "@/api/clients";
import { listSamples } from "@/api/lists";
import { methodNames } from "@/api/methods";
import { hasRole } from "@/api/session";
import ChoiceField from "@/components/ChoiceField.vue";
import DateRange from "@/components/DateRange.vue";
import ExportButtons from "@/components/ExportButtons.vue";
import StateChip from "@/components/StateChip.vue";
import SuggestingField from "@/components/SuggestingField.vue";
import TableHead from "@/components/TableHead.vue";
import { useLoaded } from "@/loading";
import { timeRange, useQuery } from "@/query";
import { issueReport, MOST_REPORTED } from "@/sample/customerReport";
import { editSample } from "@/sample/sampleForm";
import { codeText, formatTime, plural, resultText, samplePath } from "@/format";

const STATES = ["", "pending", "provisional", "held", "ready", "reviewed", "approved"];
const VERDICTS = ["", "pass", "alert", "inconclusive", "fail"];
const PAGE = 50;

const router = useRouter();
const none = { search: "", point: "", product: "", batch: "", method: "", verdict: "", state: "" };
const query = useQuery({ ...none, from: "", to: "", most: String(PAGE) });
const filter = computed(() => ({
  search: query.search,
  samplingPoint: query.point.trim(),
  product: query.product.trim(),
  batch: query.batch.trim(),
  method: query.method,
  verdict: query.verdict,
  testState: query.state,
  ...timeRange(query),
}));
const { data: known } = useLoaded(() => samples.getFilterChoices({}));
const { data: methods } = useLoaded(methodNames);
const { data: list, problem } = useLoaded(
  () => listSamples(filter.value, Number(query.most) || PAGE),
  () => JSON.stringify(query),
  true,
);

async function create() {
  const sample = await editSample();
  if (sample) await router.push(samplePath(sample.id));
}

async function report() {
  const { items, more } = await listSamples(filter.value, MOST_REPORTED);
  if (more) throw new Error(`a report covers at most ${MOST_REPORTED} samples: narrow the filter`);
  await issueReport(items);
}
</script>

<template>
  <div class="page stack">
    <div class="row">
      <h1>Samples</h1>
      <v-spacer />
      <ExportButtons :file="(format) => samples.exportResults({ filter, format })" />
      <template v-if="hasRole('technician')">
        <v-btn variant="tonal" :disabled="!list?.items.length" @click="report"
          >Report for the customer</v-btn
        >
        <v-btn color="primary" @click="create">New sample</v-btn>
      </template>
    </div>
    <v-card class="fields filters pa-4">
      <v-text-field v-model="query.search" label="Part of a name" />
      <SuggestingField
        v-model="query.point"
        label="Sampling point"
        :suggestions="known?.samplingPoints"
      />
      <SuggestingField v-model="query.product" label="Product" :suggestions="known?.products" />
      <SuggestingField v-model="query.batch" label="Batch" :suggestions="known?.batches" />
      <DateRange v-model:from="query.from" v-model:to="query.to" />
      <ChoiceField
        v-model="query.method"
        label="Method"
        :choices="['', ...(methods ?? [])]"
        none="any"
      />
      <ChoiceField v-model="query.verdict" label="Verdict" :choices="VERDICTS" none="any" />
      <ChoiceField v-model="query.state" label="State" :choices="STATES" none="any" />
      <v-btn variant="text" @click="Object.assign(query, none, { from: '', to: '' })">Clear</v-btn>
    </v-card>
    <v-alert v-if="problem" type="error" :text="problem" />
    <v-card>
      <v-table class="stacked">
        <TableHead :titles="['Sample', 'What and where', 'When', 'Results', 'State']" />
        <tbody>
          <tr v-for="sample in list?.items" :key="sample.id">
            <td>
              <router-link :to="samplePath(sample.id)">{{ sample.id }}</router-link>
            </td>
            <td>
              {{
                [
                  sample.kind !== "sample" && codeText(sample.kind),
                  sample.product,
                  sample.batch,
                  sample.samplingPoint,
                ]
                  .filter(Boolean)
                  .join(", ")
              }}
            </td>
            <td>{{ formatTime(sample.sampleTime ?? sample.createTime) }}</td>
            <td>
              <p v-for="test in sample.tests" :key="test.code">
                {{ test.code }}: {{ resultText(test.results) }}
                <StateChip :state="test.verdict" />
              </p>
            </td>
            <td><StateChip :state="sample.state" /></td>
          </tr>
        </tbody>
      </v-table>
      <p v-if="list && !list.items.length" class="quiet pa-6 text-center">No samples here.</p>
    </v-card>
    <div v-if="list?.more" class="row">
      <span class="quiet"
        >These are the newest {{ plural(list.items.length, "sample") }}. An export has them
        all.</span
      >
      <v-btn variant="tonal" @click="query.most = String(list.items.length + PAGE)"
        >Show more</v-btn
      >
    </div>
  </div>
</template>
