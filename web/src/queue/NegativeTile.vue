<script setup lang="ts">
/** A plate's dish, large enough to show one colony. It says when it has been wholly on screen. */
import { computed, onMounted, onScopeDispose, ref, watch } from "vue";

import { plates } from "@/api/clients";
import { photo, TILE } from "@/api/photos";
import type { Plate } from "@/gen/platecount/v1/records_pb";
import { plateName, reportedReading } from "@/format";
import { useLoaded } from "@/loading";

const LOOK_MS = 400;
/** Across the dish, in the screen's own pixels. A colony of 1 mm then takes more than four. */
const LEAST_PIXELS = 400;

const props = defineProps<{ plate: Plate }>();
const emit = defineEmits<{ seen: [] }>();
const frame = ref<HTMLElement>();
const near = ref(false);
const inView = ref(false);
const painted = ref(false);
const { data: picture, problem, reload } = useLoaded(load, () => near.value);

async function load() {
  if (!near.value) return;
  const { number, photoSha256 } = reportedReading(props.plate);
  const [result, image] = await Promise.all([
    plates.getPlateResult({ plateId: props.plate.id, reading: number, withoutColonies: true }),
    photo(photoSha256, TILE),
  ]);
  return { result, source: image.src };
}

const style = computed(() => {
  const { dish, width } = picture.value!.result;
  const radius = dish!.major * (dish!.shape === "round" ? 1.02 : 1.3);
  const share = (pixels: number) => `${(50 * pixels) / radius}%`;
  return { width: share(width), left: share(radius - dish!.x), top: share(radius - dish!.y) };
});

const tooSmall = ref(false);
const observer = new IntersectionObserver(
  (entries) => {
    const { intersectionRatio, boundingClientRect } = entries.at(-1)!;
    tooSmall.value = boundingClientRect.width * devicePixelRatio < LEAST_PIXELS;
    inView.value = intersectionRatio >= 0.95 && !tooSmall.value;
  },
  // The bars at the top and the bottom cover that much.
  { threshold: [0, 0.95], rootMargin: "-48px 0px -56px 0px" },
);
onMounted(() => observer.observe(frame.value!));
onScopeDispose(() => observer.disconnect());

watch(
  () => inView.value && painted.value,
  (shown, _, onCleanup) => {
    const timer = setInterval(() => shown && !document.hidden && emit("seen"), LOOK_MS);
    onCleanup(() => clearInterval(timer));
  },
);
</script>

<template>
  <div
    ref="frame"
    v-intersect.once="{
      handler: (visible: boolean) => (near ||= visible),
      options: { rootMargin: '900px' },
    }"
    class="frame"
  >
    <router-link v-if="picture" :to="`/plates/${plate.id}`"
      ><img
        :src="picture.source"
        :style="style"
        :alt="`Open ${plateName(plate)}`"
        @load="painted = true"
    /></router-link>
    <div v-else-if="problem" class="stack pa-6 align-center">
      <p>The photo could not be loaded, so this plate is left out.</p>
      <v-btn variant="outlined" @click="reload">Try again</v-btn>
    </div>
  </div>
  <p v-if="tooSmall" class="text-warning">The window is too small to show one colony here.</p>
</template>

<style scoped>
.frame {
  position: relative;
  width: min(100%, 100dvh - 130px);
  aspect-ratio: 1;
  margin: 0 auto;
  overflow: hidden;
  border-radius: 6px;
  background: #15191b;
  color: white;
}
a {
  position: absolute;
  inset: 0;
}
img {
  position: absolute;
  max-width: none;
}
</style>
