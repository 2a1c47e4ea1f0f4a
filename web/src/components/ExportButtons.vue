<script setup lang="ts">
import { download } from "@/api/clients";
import type { File } from "@/gen/platecount/v1/samples_pb";

defineProps<{ file: (format: string) => Promise<File> }>();
</script>

<template>
  <v-btn
    v-for="format in ['CSV', 'XLSX']"
    :key="format"
    variant="tonal"
    @click="file(format).then(download)"
    >{{ format }}</v-btn
  >
</template>
