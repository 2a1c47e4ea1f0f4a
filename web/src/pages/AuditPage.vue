<script setup lang="ts">
import { computed } from "vue";

import { reports } from "@/api/clients";
import DateRange from "@/components/DateRange.vue";
import ExportButtons from "@/components/ExportButtons.vue";
import HistoryTable from "@/components/HistoryTable.vue";
import ChoiceField from "@/components/ChoiceField.vue";
import { timeRange, useQuery } from "@/query";

const ACTIONS: Record<string, string> = {
  "": "anything",
  plate: "Plates",
  "plate.edited": "Colonies corrected",
  "plate.overridden": "Counts overridden",
  "plate.placed": "Plates placed or moved",
  "plate.voided": "Plates voided",
  "sample.updated": "Samples changed",
  "test.signed": "Signatures",
  "test.reopened": "Tests reopened",
  "control.": "Holds lifted",
  report: "Reports issued",
  method: "Methods",
  model: "Models",
  user: "Users and log-ins",
  token: "Tokens",
  webhook: "Webhooks",
};

const query = useQuery({ sample: "", who: "", what: "", from: "", to: "" });
const filter = computed(() => ({
  sampleId: query.sample.trim(),
  actor: query.who,
  action: query.what,
  ...timeRange(query),
}));
</script>

<template>
  <div class="page stack">
    <div class="row">
      <h1>Audit trail</h1>
      <v-spacer />
      <ExportButtons :file="(format) => reports.exportHistory({ filter, format })" />
    </div>
    <v-card class="fields pa-4">
      <v-text-field v-model="query.sample" label="Sample" />
      <v-text-field v-model="query.who" label="Log-in name" />
      <ChoiceField
        v-model="query.what"
        label="What"
        :choices="Object.keys(ACTIONS)"
        :titles="ACTIONS"
      />
      <DateRange v-model:from="query.from" v-model:to="query.to" />
    </v-card>
    <HistoryTable :filter="filter" />
  </div>
</template>
