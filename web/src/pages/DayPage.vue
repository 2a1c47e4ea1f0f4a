<script setup lang="ts">
/** What the laboratory waits for: plates that are to come, and tests that wait for a person. */
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { computed } from "vue";

import { plates } from "@/api/clients";
import { listSamples } from "@/api/lists";
import { rulesOf } from "@/api/methods";
import StateChip from "@/components/StateChip.vue";
import TableHead from "@/components/TableHead.vue";
import type { AwaitedPlate } from "@/gen/platecount/v1/plates_pb";
import type { Test } from "@/gen/platecount/v1/records_pb";
import { formatTime, placeText, plural, resultText, samplePath } from "@/format";
import { useLoaded } from "@/loading";

const MOST = 100;
const WAITS = {
  held: "Held by a control",
  reviewed: "For a reviewer to approve",
  ready: "For a technician to sign",
  provisional: "Not ready to sign",
};

async function note(test: Test): Promise<string> {
  const [signer] = test.signatures;
  if (test.state !== "reviewed") return [...test.holds, ...test.openPoints].join(" ");
  const needsAnother = (await rulesOf(test)).second_person;
  return `Signed by ${signer!.fullName}${needsAnother ? ", so another person must approve it" : ""}.`;
}

async function waiting([state, title]: [string, string]) {
  const { items, more } = await listSamples({ testState: state }, MOST, true);
  const tests = items.flatMap(({ id, tests }) =>
    tests
      .filter((test) => test.state === state)
      .map(async (test) => ({ id, test, note: await note(test) })),
  );
  return { state, title, more, tests: await Promise.all(tests) };
}

const { data, problem } = useLoaded(
  async () => ({
    awaited: await plates.listAwaitedPlates({}),
    groups: await Promise.all(Object.entries(WAITS).map(waiting)),
  }),
  undefined,
  true,
);

const due = ({ dueTime }: AwaitedPlate) => (dueTime ? timestampMs(dueTime) : Number.MAX_VALUE);
const isOverdue = (plate: AwaitedPlate) => due(plate) < Date.now();
const awaited = computed(() => {
  const soonestFirst = data.value!.awaited.plates.toSorted((a, b) => due(a) - due(b));
  return [...Map.groupBy(soonestFirst, ({ place }) => `${place!.sampleId}\n${place!.testCode}`)];
});
</script>

<template>
  <div class="page stack">
    <h1>The day's work</h1>
    <v-alert v-if="problem" type="error" :text="problem" />
    <template v-if="data">
      <v-card
        v-for="{ state, title, tests, more } in data.groups"
        :key="state"
        class="stack pa-4"
        :data-test="state"
      >
        <h2>{{ title }}: {{ more ? "over " : "" }}{{ plural(tests.length, "test") }}</h2>
        <p v-for="{ id, test, note: why } in tests" :key="`${id}/${test.code}`" class="row">
          <router-link :to="samplePath(id)">{{ id }}</router-link>
          {{ test.code }}: {{ resultText(test.results) }}
          <StateChip :state="test.verdict" />
          <span class="quiet">{{ why }}</span>
        </p>
        <router-link v-if="more" :to="`/samples?state=${state}`"
          >These are the oldest. See them all under Samples.</router-link
        >
      </v-card>
      <v-card class="stack pa-4" data-test="awaited">
        <h2>
          Awaited: {{ plural(data.awaited.total, "plate") }},
          {{ data.awaited.plates.filter(isOverdue).length }} overdue
        </h2>
        <p v-if="data.awaited.total > data.awaited.plates.length" class="text-warning">
          Only the {{ data.awaited.plates.length }} that were planned first are listed, and looked
          at for being overdue.
        </p>
        <v-table v-if="awaited.length" density="compact" class="stacked">
          <TableHead :titles="['Sample', 'Plates', 'Since', 'Due']" />
          <tbody>
            <tr v-for="[key, [first, ...rest]] in awaited" :key="key">
              <td>
                <router-link :to="samplePath(first!.place!.sampleId)">{{
                  first!.place!.sampleId
                }}</router-link>
              </td>
              <td>
                {{ placeText(first!.place!) }}{{ rest.length ? `, and ${rest.length} more` : "" }}
              </td>
              <td>{{ formatTime(first!.startTime) }}</td>
              <td>
                {{ formatTime(first!.dueTime) || "The test has no incubation time" }}
                <StateChip v-if="isOverdue(first!)" state="overdue" />
              </td>
            </tr>
          </tbody>
        </v-table>
      </v-card>
    </template>
  </div>
</template>
