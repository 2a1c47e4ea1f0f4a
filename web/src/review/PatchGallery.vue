<script setup lang="ts">
/** The counted colonies side by side, by class or type. An admin picks a class's examples from them. */
import { stringify } from "smol-toml";
import { computed, reactive, ref } from "vue";

import { samples } from "@/api/clients";
import { hasRole } from "@/api/session";
import { notify } from "@/notifications";
import { openForm } from "@/dialogs";
import { plural } from "@/format";

import type { Mark } from "./marks";
import type { Review } from "./review";

const SIDE = 44;
const MOST_A_TYPE = 48;

const props = defineProps<{ review: Review; byClass: boolean }>();
defineEmits<{ show: [mark: Mark] }>();
const { marks, machine, test, sample, locked } = props.review;
const picking = ref(false);
const picked = reactive(new Set<number>());
const types = computed(() => {
  const groups = Map.groupBy(
    marks.value.filter((mark) => mark.counted),
    (mark) => (props.byClass && !picking.value ? mark.label : mark.type || "kept"),
  );
  return [...groups].sort((a, b) => b[1].length - a[1].length);
});

function patch({ x, y, radius }: Mark) {
  const { result, image } = machine.value!;
  const scale = SIDE / (2.8 * radius);
  return {
    backgroundImage: `url(${image.src})`,
    backgroundSize: `${result.width * scale}px`,
    backgroundPosition: `${SIDE / 2 - x * scale}px ${SIDE / 2 - y * scale}px`,
  };
}

async function defineClass() {
  const { method, methodVersion, code } = test.value!;
  const current = await samples.getMethod({ name: method, version: methodVersion });
  const examples = [...picked]
    .map((id) => marks.value[id]!.colour)
    .filter((colour) => colour.length)
    .map((colour) => [...colour, ...machine.value!.result.agarColour]);
  const done = await openForm({
    title: "Use these colonies as a colour class",
    text: "This saves a new version of the method, and counts this test by it. Other tests keep theirs.",
    button: "Save",
    fields: [
      { name: "label", label: "Class", needed: true, hint: "Such as blue" },
      {
        name: "name",
        label: "Method",
        value: current.builtIn ? `${method}-colours` : method,
        needed: true,
      },
    ],
    async act({ label, name }) {
      const rules = JSON.parse(current.rulesJson);
      rules.classes[label!] = [...(rules.classes[label!] ?? []), ...examples];
      const reason = `example colonies for ${label}`;
      const saved = await samples.putMethod({
        toml: stringify({ ...rules, name, version: 1 }),
        reason,
      });
      const latest = await samples.getSample({ sampleId: sample.value!.id });
      Object.assign(
        latest.tests.find((each) => each.code === code)!,
        { method: saved.name, methodVersion: saved.version },
      );
      await samples.updateSample({ sample: latest, reason });
      notify(`This test now follows ${saved.name}, version ${saved.version}.`);
    },
  });
  if (!done) return;
  picking.value = false;
  picked.clear();
  await props.review.reload();
}
</script>

<template>
  <div class="stack">
    <div v-if="hasRole('admin') && test && !locked" class="row">
      <v-btn size="small" variant="tonal" @click="picking = !picking">{{
        picking ? "Stop picking" : "Pick a colour class"
      }}</v-btn>
      <v-btn
        v-if="picking"
        size="small"
        color="primary"
        :disabled="!picked.size"
        @click="defineClass"
        >Use {{ plural(picked.size, "example") }}</v-btn
      >
    </div>
    <div v-for="[type, members] in types" :key="type">
      <h3>{{ members.length }} {{ type }}</h3>
      <div class="patches">
        <button
          v-for="mark in members.slice(0, MOST_A_TYPE)"
          :key="mark.id"
          :style="patch(mark)"
          :aria-label="`Colony ${mark.id}, ${type}`"
          :aria-pressed="picking ? picked.has(mark.id) : undefined"
          @click="picking ? picked.delete(mark.id) || picked.add(mark.id) : $emit('show', mark)"
        />
      </div>
    </div>
  </div>
</template>

<style scoped>
.patches {
  display: flex;
  flex-wrap: wrap;
  gap: 3px;
}
.patches button {
  width: 44px;
  height: 44px;
  border: none;
  border-radius: 4px;
  cursor: pointer;
}
[aria-pressed="true"] {
  outline: 3px solid rgb(var(--v-theme-primary));
  outline-offset: -2px;
}
</style>
