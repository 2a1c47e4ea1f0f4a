<script setup lang="ts">
import { mdiMagnify } from "@mdi/js";
</script>

<template>
  <v-text-field :prepend-inner-icon="mdiMagnify" bg-color="white" min-width="160" max-width="280" />
</template>
