<script setup lang="ts">
import {
  mdiCallSplit,
  mdiCursorDefaultClick,
  mdiEllipseOutline,
  mdiEyeOff,
  mdiFitToScreen,
  mdiLasso,
  mdiRedo,
  mdiTag,
  mdiUndo,
} from "@mdi/js";
import { computed } from "vue";
import type { Review } from "../review";
import type { Tool, Tools } from "../tools";

const TOOLS: [Tool, string, string][] = [
  ["toggle", "Add or remove (A)", mdiCursorDefaultClick],
  ["lasso", "Lasso (L)", mdiLasso],
  ["split", "Split (S)", mdiCallSplit],
  ["relabel", "Relabel (R)", mdiTag],
  ["dish", "Move the dish (D)", mdiEllipseOutline],
];

const props = defineProps<{ review: Review; tools: Tools }>();
const outlinesHidden = defineModel<boolean>("outlinesHidden");
defineEmits<{ fit: [] }>();
const { editable } = props.review;
const { tool } = props.tools;
const shownTools = computed(() =>
  TOOLS.filter(([name]) => name !== "relabel" || props.review.labels.value.length > 1),
);
</script>

<template>
  <div class="toolbar" role="toolbar" aria-label="Tools">
    <template v-if="editable">
      <v-btn
        v-for="[name, title, icon] in shownTools"
        :key="name"
        :icon="icon"
        :title="title"
        :aria-label="title"
        :aria-pressed="tool === name"
        :color="tool === name ? 'primary' : undefined"
        @click="tool = name"
      />
      <v-btn :icon="mdiUndo" title="Undo (Z)" aria-label="Undo" @click="tools.undo" />
      <v-btn :icon="mdiRedo" title="Redo (Shift Z)" aria-label="Redo" @click="tools.redo" />
    </template>
    <v-btn
      :icon="mdiEyeOff"
      title="Hide the outlines (hold H)"
      aria-label="Hide the outlines"
      :aria-pressed="outlinesHidden"
      :color="outlinesHidden ? 'primary' : undefined"
      @click="outlinesHidden = !outlinesHidden"
    />
    <v-btn
      :icon="mdiFitToScreen"
      title="The whole dish (0)"
      aria-label="The whole dish"
      @click="$emit('fit')"
    />
  </div>
</template>

<style scoped>
.toolbar {
  display: flex;
  flex-direction: column;
  gap: 6px;
  overflow: auto;
  padding: 8px;
}
@media (orientation: portrait) {
  .toolbar {
    flex-direction: row;
    justify-content: safe center;
  }
}
@media (max-width: 500px), (max-height: 600px) {
  .toolbar {
    gap: 2px;
    padding: 4px;
  }
  .toolbar .v-btn {
    width: 40px;
    height: 40px;
  }
}
</style>
