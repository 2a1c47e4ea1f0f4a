<script setup lang="ts">
/** The browser's own list, which scanners, screen readers and tablets all handle well. */
import { useId } from "vue";

import { codeText } from "@/format";

defineProps<{ label: string; choices: string[]; none?: string; titles?: Record<string, string> }>();
const chosen = defineModel<string>();
const id = useId();
</script>

<template>
  <div class="choice">
    <label :for="id">{{ label }}</label>
    <select :id="id" v-model="chosen">
      <option v-for="choice in choices" :key="choice" :value="choice">
        {{ titles?.[choice] ?? (choice.includes("_") ? codeText(choice) : choice || none || "–") }}
      </option>
    </select>
  </div>
</template>

<style scoped>
.choice {
  position: relative;
  min-width: 140px;
}
label {
  position: absolute;
  top: -9px;
  left: 10px;
  padding: 0 4px;
  border-radius: 4px;
  background: white;
  color: #4d5559;
  font-size: 0.75rem;
}
select {
  width: 100%;
  height: 40px;
  padding: 0 10px;
  border: 1px solid #a6a6a6;
  border-radius: 4px;
  background: white;
  font: inherit;
  appearance: auto;
}
</style>
