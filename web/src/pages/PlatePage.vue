<script setup lang="ts">
import { watch } from "vue";
import { useRouter } from "vue-router";

import { useLoaded } from "@/loading";
import { listView, neighbour, order } from "@/queue/queue";
import { prefetch, takePrefetched } from "@/review/prefetch";
import ReviewScreen from "@/review/ReviewScreen.vue";
import { samplePath } from "@/format";

const props = defineProps<{ id: string }>();
const router = useRouter();
const {
  data: loaded,
  problem,
  reload,
} = useLoaded(
  () => takePrefetched(props.id),
  () => props.id,
);

watch(loaded, async () => {
  if (!order.value.length)
    order.value = (await listView("To review")).plates.map((plate) => plate.id);
  prefetch(neighbour(props.id, 1));
});

/** Past the last plate, a list of one sample's plates leads to that sample, ready to sign. */
function go(step: number) {
  const next = neighbour(props.id, step);
  const sample = loaded.value?.plate.place?.sampleId;
  const fromSample = sample && history.state.back === samplePath(sample);
  if (next) void router.replace(`/plates/${next}`);
  else if (step > 0) void router.push(fromSample ? samplePath(sample) : "/");
}
</script>

<template>
  <v-alert v-if="problem" type="error" class="ma-6">
    {{ problem }}
    <v-btn variant="outlined" size="small" class="ml-2" @click="reload">Try again</v-btn>
  </v-alert>
  <ReviewScreen v-else-if="loaded?.plate.id === id" :key="id" :loaded="loaded" @go="go" />
  <v-progress-linear v-else indeterminate aria-label="Loading the plate" />
</template>
