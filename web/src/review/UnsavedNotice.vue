<script setup lang="ts">
/** On every page: the plates whose corrections the server does not have. */
import { computed } from "vue";
import { useRoute } from "vue-router";

import { discard, flush, offline, pending, refusals } from "./outbox";

const route = useRoute();
const waiting = computed(() =>
  [...Map.groupBy(pending.value, (each) => each.plateId)].filter(
    ([id]) => refusals.has(id) || (offline.value && route.path !== `/plates/${id}`),
  ),
);
</script>

<template>
  <v-alert v-for="[id, entries] in waiting" :key="id" type="warning" rounded="0" class="flex-0-0">
    Your corrections to <router-link :to="`/plates/${id}`">{{ entries[0]!.plateName }}</router-link>
    <template v-if="refusals.has(id)">
      are kept here, but could not be saved. {{ refusals.get(id) }}.
      <v-btn size="small" variant="outlined" class="ml-2" @click="flush">Try again</v-btn>
      <v-btn size="small" variant="outlined" class="ml-2" @click="discard(entries)"
        >Discard them</v-btn
      >
    </template>
    <template v-else> are not saved yet. They will be when the connection returns.</template>
  </v-alert>
</template>
