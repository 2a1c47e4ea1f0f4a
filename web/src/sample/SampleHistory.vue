<script setup lang="ts">
/** The audit trail of a sample and its plates, with the machine's count beside the person's. */
import { computed } from "vue";

import { samples } from "@/api/clients";
import TableHead from "@/components/TableHead.vue";
import type { AuditEvent, Plate, Sample } from "@/gen/platecount/v1/records_pb";
import { useLoaded } from "@/loading";
import { placeText, codeText, formatTime } from "@/format";

const props = defineProps<{ sample: Sample; plates: Plate[] }>();
const { data: events, problem } = useLoaded(load, () => props.sample.etag);

async function load(): Promise<AuditEvent[]> {
  const all: AuditEvent[] = [];
  let pageToken = "";
  do {
    const page = await samples.listAuditEvents({
      sampleId: props.sample.id,
      pageSize: 500,
      pageToken,
    });
    all.push(...page.events);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return all;
}

const rows = computed(() =>
  (events.value ?? [])
    .filter((event) => event.action !== "sample.recalculated")
    .map((event) => {
      const plate = props.plates.find((each) => event.resource === `plates/${each.id}`);
      const count = event.changes.find((change) => /^readings\.\d+\.count$/.test(change.field));
      const reading = count && plate?.readings[Number(count.field.split(".")[1])];
      const human =
        count && event.actor !== "system"
          ? `${count.oldJson || "–"} → ${count.newJson || "–"}`
          : "";
      return { event, plate, machine: reading?.machineCount, human };
    })
    .reverse(),
);
</script>

<template>
  <v-alert v-if="problem" type="error" :text="problem" />
  <v-table density="compact">
    <TableHead :titles="['When', 'Who', 'What', 'Machine', 'Person', 'Reason']" />
    <tbody>
      <tr v-for="{ event, plate, machine, human } in rows" :key="event.sequence">
        <td class="text-no-wrap">{{ formatTime(event.time) }}</td>
        <td>{{ event.actor }}</td>
        <td>
          <details>
            <summary>
              {{ codeText(event.action) }}{{ plate?.place ? `: ${placeText(plate.place)}` : "" }}
            </summary>
            <p v-for="change in event.changes" :key="change.field" class="quiet">
              {{ change.field }}: {{ change.oldJson || "none" }} → {{ change.newJson || "none" }}
            </p>
          </details>
        </td>
        <td>{{ machine }}</td>
        <td class="text-no-wrap">{{ human }}</td>
        <td>{{ event.reason }}</td>
      </tr>
    </tbody>
  </v-table>
</template>
