<script setup lang="ts">
/** Plates that read 0 with no flag, to be looked over and signed together. */
import { computed, reactive } from "vue";

import { plates as api, samples } from "@/api/clients";
import { methodKey, rulesOf } from "@/api/methods";
import { hasRole, session } from "@/api/session";
import { askToSign, sign } from "@/api/signing";
import PlateThumbnail from "@/components/PlateThumbnail.vue";
import type { Plate, Sample, Test } from "@/gen/platecount/v1/records_pb";
import { notify } from "@/notifications";
import { placeText, plateName, plural } from "@/format";

const props = defineProps<{ plates: Plate[] }>();
const emit = defineEmits<{ changed: [] }>();
const leftOut = reactive(new Set<string>());
const chosen = computed(() => props.plates.filter((plate) => !leftOut.has(plate.id)));
const meaning = computed(() => (hasRole("reviewer") ? "approved" : "reviewed"));

/** A test is signed only when every one of its plates was on the sheet, just as it is now. */
async function signAll(seen: Plate[]) {
  const fresh = seen.filter((plate) => plate.state === "counted");
  const accepted = await Promise.all(
    fresh.map(({ id, etag }) => api.acceptPlate({ plateId: id, etag })),
  );
  const ids = new Set(seen.map((plate) => plate.id));
  const owners = new Set(seen.flatMap((plate) => plate.place?.sampleId ?? []));
  let current = await Promise.all([...owners].map((sampleId) => samples.getSample({ sampleId })));
  const needTwo = new Set<string>();
  for (const test of current.flatMap((sample) => sample.tests))
    if ((await rulesOf(test)).second_person) needTwo.add(methodKey(test));

  const wanted = (state: string, allowed: (test: Test) => boolean = () => true) =>
    current.flatMap((sample: Sample) =>
      sample.tests
        .filter((test) => test.state === state && allowed(test))
        .filter((test) =>
          test.counts.every((count) => ids.has(count.id) && !count.count && !count.condition),
        )
        .map((test) => ({ sample, code: test.code })),
    );
  const toReview = wanted("ready");
  const reviewed = await sign("reviewed", toReview);
  current = current.map((sample) => reviewed.find((each) => each.id === sample.id) ?? sample);
  const notOwnWork = (test: Test) =>
    !needTwo.has(methodKey(test)) || test.signatures[0]?.user !== session.name;
  const toApprove = hasRole("reviewer") ? wanted("reviewed", notOwnWork) : [];
  await sign("approved", toApprove);
  notify(
    `${plural(accepted.length, "plate")} accepted, ${plural(toReview.length, "test")} signed as reviewed, ${toApprove.length} approved.`,
  );
}

async function confirm() {
  const seen = chosen.value;
  const statement = `I have looked at these ${plural(seen.length, "plate")} and see no growth. Tests that have no other plates are signed as ${meaning.value}, unless they are held or need a second person.`;
  await askToSign("Sign the clean negatives", statement, () => signAll(seen));
  emit("changed");
}
</script>

<template>
  <div v-if="hasRole('technician')" class="row">
    <v-btn color="primary" :disabled="!chosen.length" @click="confirm">
      {{ meaning === "approved" ? "Approve" : "Sign" }} {{ plural(chosen.length, "plate") }}
    </v-btn>
    <span class="quiet">Untick any that you doubt, or open it to look closer.</span>
  </div>
  <div class="sheet">
    <v-card v-for="plate in plates" :key="plate.id" class="pa-2">
      <router-link :to="`/plates/${plate.id}`" :aria-label="`Open ${plateName(plate)}`">
        <PlateThumbnail :plate="plate" size="100%" />
      </router-link>
      <v-checkbox
        :model-value="!leftOut.has(plate.id)"
        :label="plateName(plate)"
        @update:model-value="leftOut.delete(plate.id) || leftOut.add(plate.id)"
      />
      <p class="quiet">
        {{ plate.place ? placeText(plate.place) : "No sample" }}, {{ plate.state }}
      </p>
    </v-card>
  </div>
</template>

<style scoped>
.sheet {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(220px, 1fr));
  gap: 12px;
}
</style>
