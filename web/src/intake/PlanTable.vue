<script setup lang="ts">
import TableHead from "@/components/TableHead.vue";

import { COLUMNS, rows } from "./plan";
import PlanRow from "./PlanRow.vue";
</script>

<template>
  <v-table density="compact" class="stacked">
    <TableHead :titles="['Photo', ...Object.values(COLUMNS), 'Goes to', 'Count']" />
    <tbody>
      <PlanRow v-for="row in rows" :key="row.requestId" :row="row" />
    </tbody>
  </v-table>
</template>
