<script setup lang="ts">
/** A test's plates, by dilution and replicate, with what the method made of each. */
import { computed } from "vue";

import PlateThumbnail from "@/components/PlateThumbnail.vue";
import type { Plate, Test } from "@/gen/platecount/v1/records_pb";
import { order } from "@/queue/queue";
import { countText, levelText, reported, spaced, wasCorrected } from "@/words";

const props = defineProps<{ test: Test; plates: Plate[]; open: boolean }>();
defineEmits<{
  confirm: [plate: Plate];
  count: [place: { dilution: string; volumeMl?: number; replicate: number }];
}>();

const strength = (ratio: string) =>
  ratio
    .split(":")
    .map(Number)
    .reduce((parts, whole) => parts / whole);
const places = computed(() =>
  [...props.plates.map((plate) => plate.place!), ...props.test.planned].sort(
    (a, b) => strength(b.dilution) - strength(a.dilution) || b.volumeMl! - a.volumeMl!,
  ),
);
const replicates = computed(() =>
  [...new Set(places.value.map((place) => place.replicate))].sort((a, b) => a - b),
);
const rows = computed(() =>
  [...Map.groupBy(places.value, levelText)].map(([level, here]) => ({
    level,
    cells: replicates.value.map((replicate) => {
      const plate = props.plates.find(
        ({ place }) => levelText(place!) === level && place!.replicate === replicate,
      );
      const use = props.test.results[0]?.plates.find((each) => each.id === plate?.id);
      return {
        replicate,
        plate,
        use,
        planned: here.find((place) => place.replicate === replicate),
      };
    }),
  })),
);

function stateText(plate: Plate): string {
  const { flags, photoSha256, count } = reported(plate);
  const unseen = photoSha256 && count !== undefined && !plate.reviewedBy;
  const state = plate.needsReview ? "flagged" : plate.state + (unseen ? ", not reviewed" : "");
  return flags.length ? `${state}: ${flags.map(spaced).join(", ")}` : state;
}

function reviewInOrder() {
  order.value = rows.value.flatMap((row) => row.cells.flatMap((cell) => cell.plate?.id ?? []));
}
</script>

<template>
  <div v-if="rows.length" class="overflow-x-auto">
    <table>
      <thead>
        <tr>
          <th scope="col">Dilution</th>
          <th v-for="replicate in replicates" :key="replicate" scope="col">
            Replicate {{ replicate }}
          </th>
        </tr>
      </thead>
      <tbody>
        <tr v-for="{ level, cells } in rows" :key="level">
          <th scope="row">{{ level }}</th>
          <td
            v-for="{ replicate, plate, use, planned } in cells"
            :key="replicate"
            :class="{ used: use?.used }"
          >
            <template v-if="plate">
              <router-link :to="`/plates/${plate.id}`" class="plate" @click.capture="reviewInOrder">
                <PlateThumbnail :plate="plate" size="64px" />
                <div>
                  <span :class="reported(plate).condition ? 'font-weight-bold' : 'figure'">{{
                    countText(reported(plate))
                  }}</span>
                  <template v-if="!reported(plate).condition">
                    <p v-if="reported(plate).count && reported(plate).share < 1" class="quiet">
                      on {{ Math.round(reported(plate).share * 100) }}% of the agar
                    </p>
                    <p v-for="{ name, count } in reported(plate).classes" :key="name" class="quiet">
                      {{ count }} {{ name }}
                    </p>
                  </template>
                  <p v-if="wasCorrected(reported(plate))" class="quiet">
                    machine {{ reported(plate).machineCount }}
                  </p>
                  <p class="quiet">
                    {{ use ? `${use.used ? "Used" : "Not used"}: ${use.why}` : "" }}
                  </p>
                  <p class="quiet" :class="{ 'text-warning font-weight-bold': plate.needsReview }">
                    {{ stateText(plate) }}
                  </p>
                </div>
              </router-link>
              <p v-for="each in plate.confirmations" :key="each.className" class="quiet">
                {{ each.confirmed }} of {{ each.tested }} {{ each.className }} confirmed
              </p>
              <v-btn
                v-if="open && use?.used && reported(plate).count"
                size="small"
                variant="text"
                @click="$emit('confirm', plate)"
                >Enter confirmation</v-btn
              >
            </template>
            <template v-else-if="planned">
              <span class="quiet">Not arrived</span>
              <v-btn v-if="open" size="small" variant="text" @click="$emit('count', planned)"
                >Count by hand</v-btn
              >
            </template>
          </td>
        </tr>
      </tbody>
    </table>
  </div>
</template>

<style scoped>
table {
  border-spacing: 6px;
}
th {
  padding-right: 8px;
  text-align: left;
  white-space: nowrap;
}
td {
  min-width: 170px;
  padding: 6px;
  border: 1px solid #dde2e4;
  border-radius: 8px;
  vertical-align: top;
}
.used {
  border: 2px solid rgb(var(--v-theme-primary));
  background: #f0f8f8;
}
a.plate {
  display: flex;
  align-items: flex-start;
  gap: 10px;
  color: inherit;
  text-decoration: none;
}
</style>
