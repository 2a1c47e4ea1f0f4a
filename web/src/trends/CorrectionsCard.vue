<script setup lang="ts">
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { computed } from "vue";

import { samples } from "@/api/clients";
import TableHead from "@/components/TableHead.vue";
import type { CorrectionWeek } from "@/gen/platecount/v1/samples_pb";
import { useLoaded } from "@/loading";

import { AMBER, line, TEAL } from "./lines";
import TimeChart from "./TimeChart.vue";

const { data: corrections } = useLoaded(() => samples.getCorrections({}));
const often = (week: CorrectionWeek) => Math.round((100 * week.corrected) / week.plates);
const far = (week: CorrectionWeek) => Math.round(1000 * week.meanChange) / 10;
const correctionLines = computed(() => {
  const series = (value: typeof often) =>
    corrections.value!.weeks.map((week) => ({ x: timestampMs(week.start!), y: value(week) }));
  return [
    line("Plates corrected", TEAL, series(often), { pointRadius: 5 }),
    line("Mean change when corrected", AMBER, series(far), {
      pointRadius: 5,
      pointStyle: "rect",
      borderDash: [6, 4],
    }),
  ];
});
</script>

<template>
  <v-card class="stack pa-5">
    <h2>How often, and how far, people correct the model</h2>
    <template v-if="corrections?.weeks.length">
      <TimeChart
        :lines="correctionLines"
        unit="%"
        label="Corrections by week. The table below has the figures."
      />
      <v-table density="compact">
        <TableHead :titles="['Week of', 'Model', 'Plates reviewed', 'Corrected', 'Mean change']" />
        <tbody>
          <tr v-for="(week, index) in corrections.weeks.toReversed()" :key="index">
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
</template>
