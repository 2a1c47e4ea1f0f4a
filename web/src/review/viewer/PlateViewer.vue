<script setup lang="ts">
/**
 * The photo with its outlines. While it moves, the browser only shifts a finished picture of the
 * outlines, so their number costs nothing. They are drawn again, sharp, when it comes to rest.
 */
import { computed, onBeforeUnmount, onMounted, ref, shallowRef, watch } from "vue";

import { FULL, photo } from "@/api/photos";

import { dishOutline, distance, onDish, type Point } from "../geometry";
import { exclusions } from "../marks";
import { drawMarks } from "./drawing";
import type { Review } from "../review";
import type { Tools } from "../tools";
import { useTaps } from "./taps";
import { useViewport } from "./viewport";

const REDRAW_MS = 140;
const LARGEST_LAYER = 3000;
const HANDLES = { move: [0, 0], major: [1, 0], minor: [0, 1] } as const;

const props = defineProps<{
  review: Review;
  tools: Tools;
  outlinesHidden: boolean;
  crosshair: boolean;
}>();
const { marks, edits, dish, machine, reading, summary, labels, highlightedFlag } = props.review;
const { tool, lasso, selected, movedDish } = props.tools;
const result = computed(() => machine.value!.result);
const frame = ref<HTMLElement>();
const canvas = ref<HTMLCanvasElement>();
const layer = shallowRef({ x: 0, y: 0, scale: 1 });
const fullSize = ref<string>();

const wholeDish = () => ({ ...dish.value!, radius: dish.value!.major * 1.03 });
const viewport = useViewport(
  frame,
  wholeDish,
  (event) => tool.value !== "lasso" && !(event.target as Element).closest(".handle"),
);
const { view, size } = viewport;
const image = ref<HTMLImageElement>();
/** The marks are drawn as soon as they change, so only the photo can be late. */
defineExpose({
  ...viewport,
  drawn: () => image.value!.decode().catch(() => image.value!.decode()),
});

function draw() {
  const { x, y } = size.value;
  const [from, to] = [
    viewport.toPhoto({ x: -x / 2, y: -y / 2 }),
    viewport.toPhoto({ x: x * 1.5, y: y * 1.5 }),
  ];
  const [left, top] = [Math.max(from.x, 0), Math.max(from.y, 0)];
  const width = Math.max(Math.min(to.x, result.value.width) - left, 1);
  const height = Math.max(Math.min(to.y, result.value.height) - top, 1);
  const scale = Math.min(view.value.k * devicePixelRatio, LARGEST_LAYER / Math.max(width, height));
  Object.assign(canvas.value!, {
    width: Math.ceil(width * scale),
    height: Math.ceil(height * scale),
  });
  const context = canvas.value!.getContext("2d")!;
  context.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
  const near = marks.value.filter(
    (m) =>
      m.x + m.radius > from.x &&
      m.x - m.radius < to.x &&
      m.y + m.radius > from.y &&
      m.y - m.radius < to.y,
  );
  drawMarks(context, 1 / view.value.k, near, labels.value, exclusions(edits.value));
  layer.value = { x: left, y: top, scale };
  void loadFullSize();
}

async function loadFullSize() {
  const { naturalWidth } = machine.value!.image;
  if (
    !fullSize.value &&
    naturalWidth <
      Math.min(result.value.width, result.value.width * view.value.k * devicePixelRatio)
  )
    fullSize.value = (await photo(reading.value.photoSha256, FULL).catch(() => undefined))?.src;
}

let redraw: number | undefined;
watch(view, () => {
  clearTimeout(redraw);
  redraw = window.setTimeout(draw, REDRAW_MS);
});
watch([marks, labels], draw);
onMounted(draw);
onBeforeUnmount(() => clearTimeout(redraw));

const placed = (x: number, y: number, scale: number) => ({
  transform: `translate(${view.value.applyX(x)}px, ${view.value.applyY(y)}px) scale(${view.value.k / scale})`,
});
const shownDish = computed(() => movedDish.value ?? dish.value!);
const dishPoints = computed(() => dishOutline(shownDish.value).join(" "));

function inFrame({ x, y }: Point): Point {
  const { left, top } = frame.value!.getBoundingClientRect();
  return { x: x - left, y: y - top };
}

function act(point: Point, pointer: "mouse" | "finger") {
  if (!["lasso", "dish"].includes(tool.value) && props.review.editable.value)
    props.tools.actAt(viewport.toPhoto(inFrame(point)), view.value.k, pointer);
}

const taps = useTaps(
  (point) => act(point, "finger"),
  (point) => viewport.zoomBy(2, inFrame(point)),
);
let pressedBy: "mouse" | "finger" | "none" = "none";

/** A press that closes a menu is not meant for the photo, nor is the second of a double click. */
function down(event: PointerEvent) {
  const closesMenu = document.querySelector(".v-menu.v-overlay--active");
  pressedBy =
    closesMenu || props.tools.followsCardPress(event)
      ? "none"
      : event.pointerType === "mouse"
        ? "mouse"
        : "finger";
  if (pressedBy === "finger") taps.down(event);
  press(event, tool.value === "lasso" ? "lasso" : undefined);
}

function click(event: MouseEvent) {
  if (pressedBy === "mouse" && event.detail < 2) act(event, "mouse");
}

let dragged: keyof typeof HANDLES | "lasso" | undefined;

function press(event: PointerEvent, what: typeof dragged) {
  if (!what || event.button) return;
  // A second finger means a pinch.
  dragged = event.isPrimary ? what : undefined;
  if (what === "lasso") props.tools.clear();
  if (dragged === "lasso") props.tools.extendLasso(viewport.toPhoto(inFrame(event)));
  if (dragged) frame.value!.setPointerCapture(event.pointerId);
}

function drag(event: PointerEvent) {
  taps.move(event);
  if (!dragged) return;
  const point = viewport.toPhoto(inFrame(event));
  const last = lasso.value.at(-1);
  if (dragged !== "lasso") props.tools.dragDish(dragged, point);
  else if (!last || distance(last, point) * view.value.k > 6) props.tools.extendLasso(point);
}

function release(event: PointerEvent) {
  taps.up(event);
  if (dragged) props.tools.finish();
  dragged = undefined;
}
</script>

<template>
  <div
    ref="frame"
    class="frame"
    :class="tool"
    role="application"
    tabindex="0"
    aria-label="The plate. Press ? for its keys."
    @click="click"
    @contextmenu.prevent
    @pointerdown="down"
    @pointermove="drag"
    @pointerup="release"
    @pointercancel="release"
  >
    <img
      ref="image"
      :src="fullSize ?? machine!.image.src"
      :width="result.width"
      :height="result.height"
      :style="placed(0, 0, 1)"
      alt=""
      draggable="false"
    />
    <canvas v-show="!outlinesHidden" ref="canvas" :style="placed(layer.x, layer.y, layer.scale)" />
    <svg v-show="!outlinesHidden" aria-hidden="true">
      <g :transform="view.toString()">
        <polygon
          v-if="shownDish.shape !== 'none' || tool === 'dish'"
          :points="dishPoints"
          class="rim"
        />
        <polygon
          v-for="({ flag, polygon }, index) in summary!.flagRegions"
          :key="index"
          :points="polygon.join(' ')"
          :data-flag="flag"
          class="flag"
          :class="{ highlighted: flag === highlightedFlag }"
        />
        <polygon
          v-if="lasso.length"
          :points="lasso.map(({ x, y }) => `${x},${y}`).join(' ')"
          class="loop"
        />
        <circle
          v-if="selected.length === 1"
          :cx="selected[0]!.x"
          :cy="selected[0]!.y"
          :r="selected[0]!.radius + 16 / view.k"
          class="chosen"
        />
        <template v-if="tool === 'dish'">
          <circle
            v-for="([along, across], name) in HANDLES"
            :key="name"
            class="handle"
            :cx="onDish(shownDish, along, across).x"
            :cy="onDish(shownDish, along, across).y"
            :r="16 / view.k"
            @pointerdown.stop="press($event, name)"
          />
        </template>
      </g>
      <path
        v-if="crosshair"
        :d="`M${size.x / 2 - 14},${size.y / 2}h28m-14,-14v28`"
        class="crosshair"
      />
    </svg>
  </div>
</template>

<style scoped>
.frame {
  position: absolute;
  inset: 0;
  overflow: hidden;
  outline: none;
  cursor: crosshair;
  touch-action: none;
  user-select: none;
}
.frame.dish {
  cursor: grab;
}
img,
canvas,
svg {
  position: absolute;
  top: 0;
  left: 0;
  max-width: none;
  transform-origin: 0 0;
  pointer-events: none;
  will-change: transform;
}
svg {
  width: 100%;
  height: 100%;
  fill: none;
}
svg * {
  vector-effect: non-scaling-stroke;
}
.rim {
  stroke: #56b4e9;
  stroke-width: 1.5;
}
.flag {
  stroke: #ff4646;
  stroke-width: 1.5;
  stroke-dasharray: 7 5;
}
.flag.highlighted {
  fill: #ff464640;
  stroke-width: 3;
  stroke-dasharray: none;
}
.loop {
  fill: #fff3;
  stroke: white;
  stroke-width: 1.5;
}
.chosen,
.crosshair {
  stroke: white;
  stroke-width: 2;
  filter: drop-shadow(0 0 1px black);
}
.handle {
  fill: #56b4e9aa;
  stroke: white;
  stroke-width: 2;
  cursor: move;
  pointer-events: all;
}
</style>
