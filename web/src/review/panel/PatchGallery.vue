<script setup lang="ts">
/** The counted colonies side by side. Picked ones can be sorted into a kind, or define a colour class. */
import { computed, reactive, ref } from "vue";

import { hasRole } from "@/api/session";
import { plural } from "@/format";

import type { Mark } from "../marks";
import type { Review } from "../review";
import { defineClass, sortIntoKind } from "./galleryForms";

const SIDE = 44;
const SHOWN_AT_FIRST = 48;

const props = defineProps<{ review: Review }>();
defineEmits<{ show: [mark: Mark] }>();
const { marks, machine, test, editable, labels, edits } = props.review;
const picking = ref<"kind" | "class">();
const picked = reactive(new Set<number>());
const expanded = reactive(new Set<string>());
const groups = computed(() => {
  const byClass =
    labels.value.length > 1 && !picking.value && !edits.value.some(({ kind }) => kind === "sort");
  const counted = marks.value.filter((mark) => mark.counted);
  const grouped = Map.groupBy(counted, (mark) => (byClass ? mark.label : mark.type || "kept"));
  return [...grouped].sort((a, b) => b[1].length - a[1].length);
});

function pick(what: typeof picking.value) {
  picking.value = what;
  picked.clear();
}

async function use() {
  const chosen = [...picked].map((id) => marks.value[id]!);
  const isKind = picking.value === "kind";
  if (await (isKind ? sortIntoKind : defineClass)(props.review, chosen))
    pick(isKind ? "kind" : undefined);
}

function patch({ x, y, radius }: Mark) {
  const { result, image } = machine.value!;
  const scale = SIDE / (2.8 * radius);
  return {
    backgroundImage: `url(${image.src})`,
    backgroundSize: `${result.width * scale}px`,
    backgroundPosition: `${SIDE / 2 - x * scale}px ${SIDE / 2 - y * scale}px`,
  };
}
</script>

<template>
  <div class="stack">
    <div v-if="picking" class="row">
      <v-btn size="small" color="primary" :disabled="!picked.size" @click="use">{{
        picking === "kind"
          ? `Name the kind of ${picked.size}`
          : `Use ${plural(picked.size, "example")}`
      }}</v-btn>
      <v-btn size="small" variant="tonal" @click="pick(undefined)">Stop picking</v-btn>
    </div>
    <div v-else-if="editable" class="row">
      <v-btn size="small" variant="tonal" @click="pick('kind')">Sort into kinds</v-btn>
      <v-btn v-if="hasRole('admin') && test" size="small" variant="tonal" @click="pick('class')"
        >Pick a colour class</v-btn
      >
    </div>
    <div v-for="[type, members] in groups" :key="type">
      <div class="row">
        <h3>{{ members.length }} {{ type }}</h3>
        <v-btn
          v-if="picking === 'kind'"
          size="small"
          variant="text"
          @click="members.forEach(({ id }) => picked.add(id))"
          >Pick all</v-btn
        >
      </div>
      <div class="patches">
        <button
          v-for="mark in expanded.has(type) ? members : members.slice(0, SHOWN_AT_FIRST)"
          :key="mark.id"
          :style="patch(mark)"
          :aria-label="`Colony ${mark.id}, ${type}`"
          :aria-pressed="picking ? picked.has(mark.id) : undefined"
          @click="picking ? picked.delete(mark.id) || picked.add(mark.id) : $emit('show', mark)"
        />
      </div>
      <v-btn
        v-if="members.length > SHOWN_AT_FIRST && !expanded.has(type)"
        size="small"
        variant="text"
        @click="expanded.add(type)"
        >Show all {{ members.length }}</v-btn
      >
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
