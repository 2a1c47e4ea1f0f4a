<script setup lang="ts">
/** Each time that a control failed. A failure holds its samples until a reviewer lifts it. */
import { samples } from "@/api/clients";
import { hasRole } from "@/api/session";
import type { Sample } from "@/gen/platecount/v1/records_pb";
import { openForm, REASON } from "@/dialogs";
import { actorName, formatTime } from "@/format";

const props = defineProps<{ sample: Sample }>();
const emit = defineEmits<{ changed: [] }>();

async function lift() {
  const { id, etag } = props.sample;
  await openForm({
    title: "Lift the hold",
    text: `The report of each sample that ${id} controls will show the failure, and your reason.`,
    button: "Lift",
    fields: [REASON],
    act: ({ reason }) => samples.liftHolds({ sampleId: id, etag, reason }),
  });
  emit("changed");
}
</script>

<template>
  <v-alert
    v-for="(failure, index) in sample.failures"
    :key="index"
    :type="failure.liftedBy ? 'info' : 'error'"
  >
    {{ formatTime(failure.time) }}: {{ failure.testCode }} {{ failure.problem }}.
    <template v-if="failure.liftedBy">
      {{ actorName(failure.liftedBy) }} lifted the hold: {{ failure.liftReason }}
    </template>
    <template v-else>Its samples are held until it is corrected and a reviewer agrees.</template>
    <template v-if="!failure.liftedBy && hasRole('reviewer')" #append>
      <v-btn size="small" variant="tonal" @click="lift">Lift the hold</v-btn>
    </template>
  </v-alert>
</template>
