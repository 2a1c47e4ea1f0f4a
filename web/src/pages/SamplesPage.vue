<script setup lang="ts">
import { reactive, ref, watch } from "vue";
import { useRouter } from "vue-router";

import { samples } from "@/api/clients";
import { hasRole } from "@/api/session";
import ChoiceField from "@/components/ChoiceField.vue";
import ExportButtons from "@/components/ExportButtons.vue";
import SearchField from "@/components/SearchField.vue";
import StateChip from "@/components/StateChip.vue";
import TableHead from "@/components/TableHead.vue";
import { useLoaded } from "@/loading";
import { editSample } from "@/sample/sampleForm";
import { resultText, samplePath, formatTime } from "@/format";

const STATES = ["", "pending", "provisional", "held", "ready", "reviewed", "approved"];

const router = useRouter();
const filter = reactive({ search: "", state: "" });
const tokens = ref<string[]>([]);
watch(filter, () => (tokens.value = []));
const { data: page, problem } = useLoaded(
  () => samples.listSamples({ filter, pageToken: tokens.value.at(-1) }),
  () => [filter.search, filter.state, tokens.value.length],
  true,
);

async function create() {
  const sample = await editSample();
  if (sample) await router.push(samplePath(sample.id));
}
</script>

<template>
  <div class="page stack">
    <div class="row">
      <h1>Samples</h1>
      <v-spacer />
      <SearchField v-model="filter.search" label="Search" />
      <ChoiceField v-model="filter.state" label="State" :choices="STATES" none="any" />
      <ExportButtons :filter="filter" />
      <v-btn v-if="hasRole('technician')" color="primary" @click="create">New sample</v-btn>
    </div>
    <v-alert v-if="problem" type="error" :text="problem" />
    <v-card>
      <v-table>
        <TableHead :titles="['Sample', 'What and where', 'When', 'Results', 'State']" />
        <tbody>
          <tr v-for="sample in page?.samples" :key="sample.id">
            <td>
              <router-link :to="samplePath(sample.id)">{{ sample.id }}</router-link>
            </td>
            <td>
              {{ [sample.product, sample.batch, sample.samplingPoint].filter(Boolean).join(", ") }}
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
      <p v-if="page && !page.samples.length" class="quiet pa-6 text-center">No samples here.</p>
    </v-card>
    <div class="row justify-end">
      <v-btn v-if="tokens.length" variant="tonal" @click="tokens.pop()">Newer</v-btn>
      <v-btn v-if="page?.nextPageToken" variant="tonal" @click="tokens.push(page.nextPageToken)"
        >Older</v-btn
      >
    </div>
  </div>
</template>
