<script setup lang="ts">
/** A text field that offers known values, through the browser's own list. */
import { useId } from "vue";

defineOptions({ inheritAttrs: false });
defineProps<{ suggestions?: string[] }>();
const id = useId();
</script>

<template>
  <v-text-field v-bind="$attrs" :list="suggestions && id" autocomplete="off" />
  <datalist v-if="suggestions" :id="id">
    <option v-for="value in suggestions" :key="value" :value="value" />
  </datalist>
</template>
