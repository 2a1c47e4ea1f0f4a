<script setup lang="ts">
defineProps<{ state: string }>();

const COLOURS: Record<string, string> = {
  approved: "success",
  pass: "success",
  delivered: "success",
  reviewed: "info",
  signed: "info",
  ready: "info",
  provisional: "warning",
  alert: "warning",
  inconclusive: "warning",
  flagged: "warning",
  held: "error",
  overdue: "error",
  failed: "error",
  fail: "error",
};
</script>

<template>
  <v-chip v-if="state" :color="COLOURS[state]" size="small" label>{{ state }}</v-chip>
</template>
