<script setup lang="ts">
const from = defineModel<string>("from");
const to = defineModel<string>("to");
</script>

<template>
  <v-text-field v-model="from" label="From" type="date" />
  <v-text-field v-model="to" label="To" type="date" />
</template>
