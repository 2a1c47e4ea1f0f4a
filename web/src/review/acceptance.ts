/** A plate is accepted only as it has been drawn, and only by a new, deliberate press. */
import { Code } from "@connectrpc/connect";
import { computed, nextTick, ref, watch, type Ref } from "vue";

import { isCode } from "@/api/clients";
import { notify, reportError } from "@/notifications";

import { requireSaved } from "./outbox";
import * as forms from "./plateForms";
import type { Review } from "./review";
import type { Tools } from "./tools";

/** Longer than the gap of a double press, and shorter than a look at a plate. */
const LOOK_MS = 400;
const CHANGED = "the plate has changed: look at it again";
let lastPress = -Infinity;

const nextFrame = () => new Promise(requestAnimationFrame);

export function useAcceptance(
  review: Review,
  tools: Tools,
  viewer: Ref<{ drawn(): Promise<void> } | undefined>,
  accepted: () => void,
) {
  const { plate, reading, locked, shownKey } = review;
  const possible = computed(() => !locked.value && reading.value.count !== undefined);
  const readySince = ref<number>();
  const busy = ref(false);
  const ready = computed(() => readySince.value !== undefined && !busy.value);

  watch(
    shownKey,
    async (key) => {
      readySince.value = undefined;
      await nextTick();
      await viewer.value?.drawn();
      // The second frame begins only when the first is on the screen.
      await nextFrame().then(nextFrame);
      await new Promise((done) => setTimeout(done, LOOK_MS));
      if (key === shownKey.value) readySince.value = performance.now();
    },
    { immediate: true, flush: "sync" },
  );

  /** Whether a change that was begun on the photo needs the person first. */
  function isUnfinished(): boolean {
    if (tools.movedDish.value) tools.finish();
    else if (tools.lasso.value.length)
      notify("Say what to do with what you have lassoed, or press Esc to drop it.");
    else return false;
    return true;
  }

  /** Where the reading asks a question, there is no answer that Enter could give by itself. */
  async function accept({ timeStamp }: Event, finding = ""): Promise<void> {
    const isNew = timeStamp - lastPress > LOOK_MS && timeStamp >= (readySince.value ?? Infinity);
    lastPress = timeStamp;
    if (isUnfinished() || !isNew || !ready.value || !possible.value) return;
    const seen = shownKey.value;
    busy.value = true;
    try {
      await requireSaved([plate.value.id]);
      if (seen !== shownKey.value) throw new Error(CHANGED);
      const { question } = reading.value;
      if (question && !finding && !plate.value.finding) notify(question);
      else if (await forms.accept(plate.value, finding || plate.value.finding)) accepted();
    } catch (error) {
      reportError(isCode(error, Code.Aborted) ? new Error(CHANGED) : error);
      await review.reload().catch(() => {});
    }
    busy.value = false;
  }

  return { possible, ready, accept };
}
