<script setup lang="ts">
import { computed } from "vue";

import { samples } from "@/api/clients";
import ChoiceField from "@/components/ChoiceField.vue";
import DateRange from "@/components/DateRange.vue";
import ExportButtons from "@/components/ExportButtons.vue";
import StateChip from "@/components/StateChip.vue";
import { useLoaded } from "@/loading";
import { timeRange, useQuery } from "@/query";
import CorrectionsCard from "@/trends/CorrectionsCard.vue";
import { byChart, resultLines, type Entry } from "@/trends/lines";
import TimeChart from "@/trends/TimeChart.vue";
import { samplePath, formatTime } from "@/format";

const query = useQuery({ point: "", from: "", to: "" });
const { data: trend, problem } = useLoaded(
  () => samples.getTrend({ samplingPoint: query.point, ...timeRange(query) }),
  () => JSON.stringify(query),
);
const charts = computed(() => byChart(trend.value?.points ?? []));
const filter = computed(() => ({ samplingPoint: trend.value?.samplingPoint, ...timeRange(query) }));
const notable = (entries: Entry[]) =>
  entries
    .filter(({ result }) => !["pass", ""].includes(result.verdict) || result.value === undefined)
    .reverse();
</script>

<template>
  <div class="page stack">
    <div class="row">
      <h1>Trends</h1>
      <v-spacer />
      <ExportButtons
        v-if="charts.length"
        :file="(format) => samples.exportResults({ filter, format })"
      />
    </div>
    <v-card v-if="trend?.samplingPoints.length" class="fields pa-4">
      <ChoiceField
        :model-value="trend.samplingPoint"
        label="Sampling point"
        :choices="trend.samplingPoints"
        @update:model-value="query.point = $event!"
      />
      <DateRange v-model:from="query.from" v-model:to="query.to" />
    </v-card>
    <v-alert v-if="problem" type="error" :text="problem" />
    <v-alert
      v-if="trend?.truncated"
      type="info"
      text="Only the latest 500 samples are drawn. Choose dates to see earlier ones. An export has them all."
    />
    <p v-if="trend && !charts.length" class="quiet">
      {{
        trend.samplingPoints.length
          ? "There is no result on those dates."
          : "Results appear here once samples have a sampling point."
      }}
    </p>
    <v-card v-for="[title, entries] in charts" :key="title" class="stack pa-4">
      <h2>{{ trend!.samplingPoint }}: {{ title }}</h2>
      <TimeChart
        :lines="resultLines(entries)"
        :unit="entries[0]!.result.unit"
        logarithmic
        :label="`${title} over time, on a log axis. Results that did not pass are listed below.`"
      />
      <p v-for="{ point, result } in notable(entries)" :key="point.sampleId" class="row">
        <StateChip :state="result.verdict" />
        <router-link :to="samplePath(point.sampleId)">{{ point.sampleId }}</router-link>
        {{ result.className && `${result.className}: ` }}{{ result.text }}
        <span class="quiet">{{ formatTime(point.time) }}, {{ point.state }}</span>
      </p>
    </v-card>
    <CorrectionsCard />
  </div>
</template>
