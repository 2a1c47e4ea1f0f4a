<script setup lang="ts">
import { computed } from "vue";

import type { SizeBin } from "@/gen/platecount/v1/plate_pb";

const props = defineProps<{ sizes: SizeBin[]; dishMm: number }>();
const most = computed(() => Math.max(...props.sizes.map((bin) => bin.count)));
</script>

<template>
  <table v-if="sizes.length" data-test="sizes">
    <caption class="quiet text-left">
      Diameters, for a dish of
      {{
        dishMm
      }}
      mm
    </caption>
    <tbody>
      <tr v-for="{ fromMm, toMm, count } in sizes" :key="fromMm">
        <th scope="row" class="text-no-wrap text-left pr-3 font-weight-regular">
          {{ fromMm }} to {{ toMm }} mm
        </th>
        <td class="w-100 text-no-wrap">
          <span class="bar" :style="{ width: `${(80 * count) / most}%` }" /> {{ count }}
        </td>
      </tr>
    </tbody>
  </table>
  <p v-else class="quiet">Sizes need colonies, and a dish to give the scale.</p>
</template>

<style scoped>
.bar {
  display: inline-block;
  height: 12px;
  background: rgb(var(--v-theme-primary));
}
</style>
