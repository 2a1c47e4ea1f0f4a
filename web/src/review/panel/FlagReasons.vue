<script setup lang="ts">
/** Why the plate is flagged. Pointing at a reason highlights its regions, and a click zooms to them. */
import { computed } from "vue";

import { warningsOf } from "@/format";

import { spanningCircle, type Circle } from "../geometry";
import type { Review } from "../review";

const props = defineProps<{ review: Review }>();
defineEmits<{ show: [region: Circle] }>();
const { reading, summary, highlightedFlag } = props.review;
const reasons = computed(() =>
  warningsOf(reading.value).map(({ flag, text }) => ({
    flag,
    text,
    corners:
      summary.value?.flagRegions.flatMap((each) => (each.flag === flag ? each.polygon : [])) ?? [],
  })),
);

/** A click takes the focus away again, while the pointer stays. */
function blurred(event: FocusEvent) {
  if (!(event.target as Element).matches(":hover")) highlightedFlag.value = "";
}
</script>

<template>
  <p v-for="{ flag, text, corners } in reasons" :key="flag">
    <button
      v-if="corners.length"
      title="Show on the photo"
      @mouseenter="highlightedFlag = flag"
      @mouseleave="highlightedFlag = ''"
      @focus="highlightedFlag = flag"
      @blur="blurred"
      @click="$emit('show', spanningCircle(corners))"
    >
      {{ text }}
    </button>
    <template v-else>{{ text }}</template>
  </p>
</template>

<style scoped>
button {
  padding: 2px 0;
  border: none;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  text-decoration: underline dotted;
  cursor: pointer;
}
</style>
