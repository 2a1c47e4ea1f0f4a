<script setup lang="ts">
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { computed, ref } from "vue";

import { samples } from "@/api/clients";
import ChoiceField from "@/components/ChoiceField.vue";
import StateChip from "@/components/StateChip.vue";
import TimeChart, { type Line } from "@/components/TimeChart.vue";
import type { CorrectionWeek, TrendPoint } from "@/gen/platecount/v1/samples_pb";
import TableHead from "@/components/TableHead.vue";
import { useLoaded } from "@/loading";
import { resultText, samplePath, formatTime } from "@/format";

const chosen = ref("");
const { data: trend, problem } = useLoaded(
  () => samples.getTrend({ samplingPoint: chosen.value }),
  () => chosen.value,
);
const { data: corrections } = useLoaded(() => samples.getCorrections({}));

const line = (
  label: string,
  colour: string,
  data: Line["data"],
  style: Partial<Line> = {},
): Line => ({ label, data, borderColor: colour, backgroundColor: colour, ...style });

const pointText = (point: TrendPoint) => resultText([point.result!, ...point.classes]);

function resultLines(points: TrendPoint[]): Line[] {
  const series = (value: (point: TrendPoint) => number | undefined) =>
    points.map((point) => ({ x: timestampMs(point.time!), y: value(point) ?? null }));
  const limit = { stepped: true, pointStyle: "line", pointRadius: 12, borderWidth: 2 } as const;
  const results = series((point) => point.result!.value).map((at, i) => ({
    ...at,
    text: `${points[i]!.sampleId}: ${pointText(points[i]!)}`,
  }));
  // A triangle points the way that a "<" or ">" result really lies.
  const marks = {
    pointRadius: 5,
    pointBackgroundColor: points.map(({ verdict }) => (verdict === "fail" ? "#a61b1b" : "#0b5d66")),
    pointStyle: points.map((point) => (point.result!.comparator === "=" ? "circle" : "triangle")),
    pointRotation: points.map((point) => (point.result!.comparator === "<" ? 180 : 0)),
  };
  return [
    line("Result", "#0b5d66", results, marks),
    line(
      "Alert limit",
      "#c77700",
      series((point) => point.limit?.alert),
      { ...limit, borderDash: [6, 4] },
    ),
    line(
      "Action limit",
      "#a61b1b",
      series((point) => point.limit?.maximum),
      limit,
    ),
  ];
}

const charts = computed(() => [
  ...Map.groupBy(trend.value?.points ?? [], (point) => `${point.testCode}, ${point.result!.unit}`),
]);
const often = (week: CorrectionWeek) => Math.round((100 * week.corrected) / week.plates);
const far = (week: CorrectionWeek) => Math.round(1000 * week.meanChange) / 10;
const correctionLines = computed(() => {
  const series = (value: typeof often) =>
    corrections.value!.weeks.map((week) => ({ x: timestampMs(week.start!), y: value(week) }));
  return [
    line("Plates corrected", "#0b5d66", series(often), { pointRadius: 5 }),
    line("Mean change when corrected", "#c77700", series(far), {
      pointRadius: 5,
      pointStyle: "rect",
      borderDash: [6, 4],
    }),
  ];
});
</script>

<template>
  <div class="page stack">
    <div class="row">
      <h1>Trends</h1>
      <v-spacer />
      <ChoiceField
        v-if="trend?.samplingPoints.length"
        :model-value="trend.samplingPoint"
        label="Sampling point"
        :choices="trend.samplingPoints"
        @update:model-value="chosen = $event!"
      />
    </div>
    <v-alert v-if="problem" type="error" :text="problem" />
    <p v-if="trend && !charts.length" class="quiet">
      Results appear here once samples have a sampling point.
    </p>
    <v-card v-for="[title, points] in charts" :key="title" class="stack pa-5">
      <h2>{{ trend!.samplingPoint }}: {{ title }}</h2>
      <TimeChart
        :lines="resultLines(points)"
        :unit="points[0]!.result!.unit"
        :label="`${title} over time. Results that did not pass are listed below.`"
      />
      <p
        v-for="point in points
          .filter(
            (each) => !['pass', ''].includes(each.verdict) || each.result!.value === undefined,
          )
          .reverse()
          .slice(0, 20)"
        :key="point.sampleId"
        class="row"
      >
        <StateChip :state="point.verdict" />
        <router-link :to="samplePath(point.sampleId)">{{ point.sampleId }}</router-link>
        {{ pointText(point) }}
        <span class="quiet">{{ formatTime(point.time) }}, {{ point.state }}</span>
      </p>
    </v-card>
    <v-card class="stack pa-5">
      <h2>How often, and how far, people correct the model</h2>
      <template v-if="corrections?.weeks.length">
        <TimeChart
          :lines="correctionLines"
          unit="%"
          label="Corrections by week. The table below has the figures."
        />
        <v-table density="compact">
          <TableHead
            :titles="['Week of', 'Model', 'Plates reviewed', 'Corrected', 'Mean change']"
          />
          <tbody>
            <tr v-for="(week, index) in corrections.weeks.slice(-26).reverse()" :key="index">
              <td>
                {{
                  new Date(timestampMs(week.start!)).toLocaleDateString([], {
                    dateStyle: "medium",
                    timeZone: "UTC",
                  })
                }}
              </td>
              <td>{{ week.modelVersion }}</td>
              <td>{{ week.plates }}</td>
              <td>{{ week.corrected }} ({{ often(week) }}%)</td>
              <td>{{ far(week) }}%</td>
            </tr>
          </tbody>
        </v-table>
      </template>
      <p v-else class="quiet">No plate has been reviewed yet.</p>
    </v-card>
  </div>
</template>
