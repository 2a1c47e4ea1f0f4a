<script setup lang="ts">
import {
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
  type ChartDataset,
} from "chart.js";
import { ref, watchPostEffect } from "vue";

Chart.register(LineController, LineElement, PointElement, LinearScale, Legend, Tooltip);

/** x is in milliseconds. A point's `text` is its tooltip. */
export type Line = ChartDataset<"line", { x: number; y: number | null; text?: string }[]>;

const DAY = 86_400_000;
const props = defineProps<{ lines: Line[]; unit: string; label: string }>();
const canvas = ref<HTMLCanvasElement>();
const day = (time: string | number | null) =>
  new Date(time ?? 0).toLocaleDateString([], { dateStyle: "medium" });

watchPostEffect((onCleanup) => {
  const times = props.lines.flatMap((line) => line.data.map((point) => point.x));
  const chart = new Chart(canvas.value!, {
    type: "line",
    data: { datasets: props.lines },
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {
        x: {
          type: "linear",
          min: Math.min(...times) - DAY,
          max: Math.max(...times) + DAY,
          ticks: { callback: day, maxTicksLimit: 8 },
        },
        y: { beginAtZero: true, grace: "5%", title: { display: true, text: props.unit } },
      },
      plugins: {
        tooltip: {
          callbacks: {
            title: ([item]) => day(item!.parsed.x),
            label: (item) => (item.raw as { text?: string }).text,
          },
        },
      },
    },
  });
  onCleanup(() => chart.destroy());
});
</script>

<template>
  <div style="position: relative; height: 300px">
    <canvas ref="canvas" role="img" :aria-label="label" />
  </div>
</template>
