<script setup lang="ts">
import {
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  LogarithmicScale,
  PointElement,
  Tooltip,
  type ChartDataset,
} from "chart.js";
import { ref, watchPostEffect } from "vue";

Chart.register(
  LineController,
  LineElement,
  PointElement,
  LinearScale,
  LogarithmicScale,
  Legend,
  Tooltip,
);

/** x is in milliseconds. A point's `text` is its tooltip. */
export type Line = ChartDataset<"line", { x: number; y: number | null; text?: string }[]>;

const DAY = 86_400_000;
const props = defineProps<{ lines: Line[]; unit: string; label: string; logarithmic?: boolean }>();
const canvas = ref<HTMLCanvasElement>();
const day = (time: string | number | null) =>
  new Date(time ?? 0).toLocaleDateString([], { dateStyle: "medium" });

/** A log axis spans whole decades, with some space beyond the outermost values. */
function yAxis() {
  if (!props.logarithmic) return { beginAtZero: true, grace: "5%" };
  const logs = props.lines.flatMap((line) =>
    line.data.flatMap(({ y }) => (y ? Math.log10(y) : [])),
  );
  const [low, high] = [Math.min(...logs, 99) - 0.1, Math.max(...logs, 0) + 0.1];
  const callback = (value: string | number) =>
    Math.abs(Math.log10(+value) % 1) < 1e-6 ? (+value).toLocaleString("en") : null;
  const range = { min: 10 ** Math.floor(Math.min(low, high)), max: 10 ** Math.ceil(high) };
  return { type: "logarithmic", ...range, ticks: { callback } } as const;
}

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
        y: { ...yAxis(), title: { display: true, text: props.unit } },
      },
      plugins: {
        legend: { labels: { usePointStyle: true } },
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
