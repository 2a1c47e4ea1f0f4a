<script setup lang="ts">
import { mdiClose } from "@mdi/js";

import StateChip from "@/components/StateChip.vue";
import TableHead from "@/components/TableHead.vue";
import { countText, placeText, plateState, reportedReading } from "@/format";

import { uploads } from "./uploads";

const COLUMNS = {
  sample: "Sample",
  dilution: "Dilution",
  volume: "Volume (mL)",
  replicate: "Replicate",
} as const;
</script>

<template>
  <v-table density="compact">
    <TableHead :titles="['Photo', ...Object.values(COLUMNS), 'Progress']" />
    <tbody>
      <tr v-for="(upload, index) in uploads" :key="upload.requestId">
        <td>
          <router-link v-if="upload.plate" :to="`/plates/${upload.plate.id}`">{{
            upload.file.name
          }}</router-link>
          <label v-else class="d-flex ga-2 align-center"
            ><input v-model="upload.chosen" type="checkbox" />{{ upload.file.name }}</label
          >
        </td>
        <td v-if="upload.plate" colspan="4">
          {{
            upload.plate.place
              ? `${upload.plate.place.sampleId}: ${placeText(upload.plate.place)}`
              : upload.stage === "done"
                ? `${upload.plate.unmatchedReason} Open it to give it a sample.`
                : ""
          }}
        </td>
        <td
          v-for="(title, column) in upload.plate ? ({} as typeof COLUMNS) : COLUMNS"
          :key="column"
          class="px-1"
        >
          <input
            v-model="upload.place[column]"
            class="cell"
            :disabled="upload.stage !== 'ready'"
            :aria-label="`${title} of ${upload.file.name}`"
          />
        </td>
        <td style="min-width: 200px">
          <div class="row">
            <span v-if="upload.problem" class="text-error" role="alert">{{ upload.problem }}</span>
            <v-progress-linear
              v-else-if="upload.stage === 'uploading'"
              :model-value="upload.progress * 100"
              color="primary"
              aria-label="Uploading"
            />
            <template v-else-if="upload.stage === 'done'">
              <strong>{{ countText(reportedReading(upload.plate!)) }}</strong>
              <StateChip :state="plateState(upload.plate!)" />
            </template>
            <span v-else class="quiet">{{ upload.stage }}</span>
            <v-btn
              v-if="upload.stage === 'ready'"
              :icon="mdiClose"
              size="x-small"
              variant="text"
              :aria-label="`Remove ${upload.file.name}`"
              @click="uploads.splice(index, 1)"
            />
          </div>
        </td>
      </tr>
    </tbody>
  </v-table>
</template>

<style scoped>
.cell {
  width: 100%;
  min-width: 64px;
  padding: 4px 8px;
  border: 1px solid #a6a6a6;
  border-radius: 4px;
  font: inherit;
}
</style>
