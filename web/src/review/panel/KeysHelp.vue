<script setup lang="ts">
const KEYS = {
  Enter: "Accept the plate and go to the next",
  "C, T, P": "Where the plate asks: its count stands, it is too numerous, or it is a spreader",
  "J, K": "Next and previous plate, without accepting",
  N: "The next unsure object or unknown colony, enlarged",
  "Y, X": "Keep or remove what is selected",
  "S, 1 to 9": "Split what is selected, or give it a class",
  "H (hold)": "Hide the outlines",
  "Z, Shift Z": "Undo and redo your own corrections, with or without Ctrl",
  "A, L, S, R, D": "Tools: add or remove, lasso, split, relabel, dish",
  Arrows: "Move under the crosshair; with Shift, finely",
  Space: "Use the tool at the crosshair",
  E: "Exclude the lassoed region",
  "With the dish tool": "Arrows move it, Shift and arrows resize, [ and ] turn, Enter saves",
  "+, −, 0": "Zoom in, out, and to the whole dish",
  Esc: "Drop the selection",
};
</script>

<template>
  <v-table density="compact">
    <tbody>
      <tr v-for="(does, key) in KEYS" :key="key">
        <th scope="row" class="text-no-wrap pl-0">{{ key }}</th>
        <td class="px-0">{{ does }}</td>
      </tr>
    </tbody>
  </v-table>
</template>
