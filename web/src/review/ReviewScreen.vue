<script setup lang="ts">
import { Code } from "@connectrpc/connect";
import { mdiChevronLeft, mdiChevronRight } from "@mdi/js";
import { computed, onBeforeUnmount, ref } from "vue";

import { isCode } from "@/api/clients";
import { classNames, methodKey, rulesOf } from "@/api/methods";
import ChoiceField from "@/components/ChoiceField.vue";
import { useLoaded } from "@/loading";
import { reportError, notify } from "@/notifications";
import { neighbour, order } from "@/queue/queue";
import { codeText } from "@/format";

import type { Circle } from "./geometry";
import { useKeyboard } from "./keyboard";
import KeysHelp from "./KeysHelp.vue";
import { labelText, UNKNOWN, type Mark } from "./marks";
import PatchGallery from "./PatchGallery.vue";
import * as forms from "./plateForms";
import PlateViewer from "./PlateViewer.vue";
import type { Loaded } from "./prefetch";
import { openReview } from "./review";
import ReviewPanel from "./ReviewPanel.vue";
import ToolBar from "./ToolBar.vue";
import { useTools, type Tools } from "./tools";

const props = defineProps<{ loaded: Loaded }>();
const emit = defineEmits<{ go: [step: number] }>();
const review = openReview(props.loaded);
const { plate, reading, machine, marks, test, editable, locked } = review;
const { data: rules } = useLoaded(
  async () => test.value && rulesOf(test.value),
  () => methodKey(test.value),
);
const classes = computed(() => classNames(rules.value));
const labels = computed(() => {
  const byColour = Object.entries(rules.value?.classes ?? {}).filter(
    ([, examples]) => examples.length,
  );
  if (byColour.length) return [...byColour.map(([name]) => name), "other"];
  const { labels: tallies = [], colonies = [] } = machine.value?.result ?? {};
  const names = new Set([...tallies.map(({ name }) => name), ...colonies.map((c) => c.label)]);
  if (!names.delete(UNKNOWN)) return [...names].sort();
  // A person who has looked at an unknown colony may find that it is none of the species.
  return [...new Set([...[...names].sort(), "other"])];
});
const tools = useTools(review, labels);
const { label, lasso, selected } = tools;
const viewer = ref<InstanceType<typeof PlateViewer>>();
const tab = ref("");
const unsure = computed(() => marks.value.filter((mark) => mark.unsure).length);
const unknown = computed(() => marks.value.filter(tools.unnamed));
const position = computed(() => order.value.indexOf(plate.value.id) + 1);
const acceptable = computed(() => !locked.value && reading.value.count !== undefined);
const FINDINGS: Record<string, string> = {
  countable: "Countable",
  no_growth: "No growth",
  too_numerous: "Too numerous",
  spreader: "Spreader",
};

function zoomTo(circle: Circle, margin: number) {
  viewer.value?.show(circle, Math.max(circle.radius * margin, review.dish.value!.major / 8));
}

function show(mark: Mark | undefined) {
  tools.selection.value = mark ? [mark.id] : [];
  if (mark) zoomTo(mark, 4);
  else viewer.value?.fit();
}

function decide(kind: Parameters<Tools["onSelection"]>[0]) {
  const [first] = selected.value;
  const stepping = !lasso.value.length && first && tools.inDoubt(first) ? first.id : undefined;
  tools.onSelection(kind);
  if (stepping !== undefined) show(tools.nextUnsure(stepping));
}

function labelUnknown() {
  tools.apply("relabel", unknown.value);
  show(undefined);
}

let accepting = false;
/** Where the reading asks a question, there is no answer that Enter could give by itself. */
async function accept(finding = "") {
  if (accepting || !acceptable.value) return;
  accepting = true;
  try {
    await review.save();
    if (review.unsaved.value)
      throw new Error("the plate cannot be accepted until your corrections are saved");
    const { question } = reading.value;
    if (question && !finding && !plate.value.finding) notify(question);
    else if (await forms.accept(plate.value, finding || plate.value.finding)) emit("go", 1);
  } catch (error) {
    reportError(
      isCode(error, Code.Aborted)
        ? new Error("someone else has changed this plate: look at it again")
        : error,
    );
    await review.reload().catch(() => {});
  }
  accepting = false;
}

function answer(...findings: string[]) {
  const finding = findings.find((each) => reading.value.choices.includes(each));
  return finding && accept(finding);
}

const stepUnsure = () => show(tools.nextUnsure());
const go = (step: number) => emit("go", step);
const help = () => (tab.value = tab.value === "keys" ? "" : "keys");
const { outlinesHidden, crosshair } = useKeyboard(review, tools, labels, viewer, {
  accept,
  answer,
  go,
  stepUnsure,
  decide,
  help,
});

const waiting = setInterval(
  () => reading.value.state === "queued" && review.reload().catch(() => {}),
  700,
);
onBeforeUnmount(() => {
  clearInterval(waiting);
  void review.close();
});

/** After a click on a button, Enter still accepts the plate and does not press that button again. */
function releaseFocus(event: MouseEvent) {
  if (event.detail) (event.target as HTMLElement).closest<HTMLElement>("button")?.blur();
}
</script>

<template>
  <div class="screen" :data-plate="plate.id" @click="releaseFocus">
    <div class="stage">
      <div class="picture">
        <PlateViewer
          v-if="machine"
          ref="viewer"
          :key="reading.number"
          v-bind="{ review, tools, labels, outlinesHidden, crosshair }"
        />
        <p v-else class="empty">
          {{
            reading.state === "queued"
              ? "Being counted…"
              : reading.photoSha256
                ? "The photo could not be counted."
                : "Counted by hand, with no photo."
          }}
        </p>
      </div>
      <ToolBar
        v-if="machine"
        v-model:outlines-hidden="outlinesHidden"
        v-bind="{ review, tools, labels }"
        @fit="viewer?.fit()"
      />
      <v-card v-if="editable && (selected.length || lasso.length > 2)" class="decision row pa-2">
        <span class="px-2">{{
          lasso.length
            ? `${selected.length} selected`
            : selected[0]!.counted
              ? `Counted${labels.length > 1 ? `: ${labelText(selected[0]!)}` : ""}`
              : `Not counted: ${codeText(selected[0]!.reason)}`
        }}</span>
        <v-btn variant="tonal" @click="decide('keep')">Keep <kbd class="ml-1">Y</kbd></v-btn>
        <v-btn variant="tonal" @click="decide('remove')">Remove <kbd class="ml-1">X</kbd></v-btn>
        <v-btn v-if="labels.length > 1" variant="tonal" @click="decide('relabel')"
          >Label as {{ label }}</v-btn
        >
        <v-btn v-if="lasso.length" variant="tonal" @click="decide('exclude')"
          >Exclude region <kbd class="ml-1">E</kbd></v-btn
        >
        <v-btn v-else variant="tonal" @click="decide('split')"
          >Split <kbd class="ml-1">S</kbd></v-btn
        >
      </v-card>
    </div>

    <aside aria-label="The count">
      <div class="details stack">
        <ReviewPanel v-bind="{ review, labels, classes }" @show="(region) => zoomTo(region, 1.1)">
          <v-btn v-if="unsure" color="warning" variant="outlined" @click="stepUnsure"
            >Check {{ unsure }} unsure <kbd class="ml-2">N</kbd></v-btn
          >
          <ChoiceField
            v-if="editable && labels.length > 1"
            v-model="label"
            label="Class to add or relabel as"
            :choices="labels"
          />
          <div v-if="unknown.length" class="row">
            <v-btn color="warning" variant="outlined" @click="show(unknown[0])"
              >Check {{ unknown.length }} unknown</v-btn
            >
            <v-btn v-if="editable" size="small" variant="tonal" @click="labelUnknown"
              >Label them all as {{ label }}</v-btn
            >
          </div>
        </ReviewPanel>
        <div class="row">
          <v-btn
            v-if="machine"
            size="small"
            variant="text"
            :active="tab === 'gallery'"
            :aria-expanded="tab === 'gallery'"
            @click="tab = tab === 'gallery' ? '' : 'gallery'"
            >Gallery</v-btn
          >
          <v-btn
            size="small"
            variant="text"
            :active="tab === 'keys'"
            :aria-expanded="tab === 'keys'"
            @click="help"
            >Keys</v-btn
          >
        </div>
        <PatchGallery
          v-if="tab === 'gallery' && machine"
          :review="review"
          :by-class="labels.length > 1"
          @show="show"
        />
        <KeysHelp v-if="tab === 'keys'" />
      </div>
      <div v-if="acceptable && reading.question" class="question stack" data-test="question">
        <p>{{ reading.question }}</p>
        <div v-if="reading.choices.length" class="row">
          <v-btn
            v-for="choice in reading.choices"
            :key="choice"
            :variant="choice === plate.finding ? 'flat' : 'outlined'"
            color="primary"
            class="flex-1-1 px-2"
            @click="accept(choice)"
            >{{ FINDINGS[choice] }}</v-btn
          >
        </div>
      </div>
      <div class="footer row justify-end">
        <v-btn
          v-if="acceptable && !reading.question"
          color="primary"
          size="large"
          class="flex-1-1"
          @click="accept()"
          >Accept <kbd class="ml-2">Enter</kbd></v-btn
        >
        <v-btn
          :icon="mdiChevronLeft"
          :disabled="!neighbour(plate.id, -1)"
          variant="text"
          size="small"
          title="Previous plate (K)"
          aria-label="Previous plate"
          @click="go(-1)"
        />
        <span v-if="position" class="quiet">{{ position }} of {{ order.length }}</span>
        <v-btn
          :icon="mdiChevronRight"
          variant="text"
          size="small"
          title="Next plate, without accepting (J)"
          aria-label="Next plate"
          @click="go(1)"
        />
      </div>
    </aside>
  </div>
</template>

<style scoped>
.screen {
  display: grid;
  grid-template: minmax(0, 1fr) / minmax(0, 1fr) 370px;
  height: calc(100dvh - 48px);
}
.stage {
  position: relative;
  display: flex;
  flex-direction: row-reverse;
  background: #15191b;
}
.picture {
  position: relative;
  flex: 1;
}
.empty {
  padding-top: 30vh;
  color: white;
  text-align: center;
}
.decision {
  position: absolute;
  bottom: 16px;
  left: 50%;
  width: max-content;
  max-width: 96%;
  transform: translateX(-50%);
}
aside {
  display: flex;
  flex-direction: column;
  min-height: 0;
  background: white;
}
.details {
  flex: 1;
  overflow-y: auto;
  padding: 16px;
}
.question {
  padding: 10px 16px;
  border-top: 1px solid #dde2e4;
  font-weight: 500;
}
.footer {
  gap: 2px;
  padding: 10px 16px;
  border-top: 1px solid #dde2e4;
}
@media (orientation: portrait) {
  .screen {
    grid-template: minmax(0, 1.8fr) minmax(0, 1fr) / minmax(0, 1fr);
  }
  .stage {
    flex-direction: column;
  }
  .decision {
    bottom: 76px;
  }
}
</style>
