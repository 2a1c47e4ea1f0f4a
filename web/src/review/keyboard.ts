/** The plate's keys. KeysHelp.vue lists them for the user. */
import { onBeforeUnmount, ref, type Ref } from "vue";

import { session } from "@/api/session";
import { activeForm } from "@/dialogs";

import type { Review } from "./review";
import type { Tool, Tools } from "./tools";
import type { useViewport } from "./viewer/viewport";

export interface Commands {
  accept(event: Event): unknown;
  /** Accepts with the first of these findings that the reading offers. */
  answer(event: Event, ...findings: string[]): unknown;
  go(step: number): unknown;
  stepUnsure(): unknown;
  decide(kind: Parameters<Tools["onSelection"]>[0]): unknown;
  help(): unknown;
}

type View = { [K in "zoomBy" | "panBy" | "fit"]: ReturnType<typeof useViewport>[K] } & {
  centre: { x: number; y: number };
  view: { k: number };
};

const ARROWS: Record<string, [number, number]> = {
  arrowleft: [-1, 0],
  arrowright: [1, 0],
  arrowup: [0, -1],
  arrowdown: [0, 1],
};

export function useKeyboard(
  review: Review,
  tools: Tools,
  viewer: Ref<View | undefined>,
  commands: Commands,
) {
  const outlinesHidden = ref(false);
  const crosshair = ref(false);
  const choose = (tool: Tool) => () => review.editable.value && (tools.tool.value = tool);

  function arrow([x, y]: [number, number], shift: boolean): void {
    if (tools.tool.value !== "dish") {
      crosshair.value = true;
      return viewer.value?.panBy(x * (shift ? 4 : 24), y * (shift ? 4 : 24));
    }
    tools.reshapeDish((dish) => {
      const step = dish.major / 100;
      return shift
        ? { major: dish.major + x * step, minor: dish.minor - y * step }
        : { x: dish.x + x * step, y: dish.y + y * step };
    });
  }

  function chooseClass(label: string): void {
    tools.label.value = label;
    if (tools.selected.value.length) commands.decide("relabel");
  }

  function actionFor(key: string, event: KeyboardEvent): (() => unknown) | undefined {
    const shift = event.shiftKey;
    const turn = (degrees: number) => () =>
      tools.tool.value === "dish" && tools.reshapeDish((dish) => ({ angle: dish.angle + degrees }));
    const label = review.labels.value[Number(key) - 1];
    if (key in ARROWS) return () => arrow(ARROWS[key]!, shift);
    if (label) return () => chooseClass(label);
    return {
      enter: () => commands.accept(event),
      " ": () =>
        crosshair.value && viewer.value
          ? tools.actAt(viewer.value.centre, viewer.value.view.k)
          : (crosshair.value = true),
      escape: () => (tools.clear(), (crosshair.value = false)),
      c: () => commands.answer(event, "countable", "no_growth"),
      t: () => commands.answer(event, "too_numerous"),
      p: () => commands.answer(event, "spreader"),
      j: () => commands.go(1),
      k: () => commands.go(-1),
      n: commands.stepUnsure,
      "?": commands.help,
      y: () => commands.decide("keep"),
      x: () => commands.decide("remove"),
      delete: () => commands.decide("remove"),
      e: () => commands.decide("exclude"),
      h: () => (outlinesHidden.value = true),
      z: shift ? tools.redo : tools.undo,
      a: choose("toggle"),
      l: choose("lasso"),
      r: choose("relabel"),
      d: choose("dish"),
      "[": turn(-3),
      "]": turn(3),
      s: tools.selected.value.length ? () => commands.decide("split") : choose("split"),
      "+": () => viewer.value?.zoomBy(1.4),
      "=": () => viewer.value?.zoomBy(1.4),
      "-": () => viewer.value?.zoomBy(1 / 1.4),
      0: () => viewer.value?.fit(),
    }[key];
  }

  function pressed(event: KeyboardEvent): void {
    const [key, target] = [event.key.toLowerCase(), event.target as HTMLElement];
    const typing = activeForm.value || session.expired || target.closest("input, textarea, select");
    const onControl = target.closest("button, a") && (key === "enter" || key === " ");
    const shortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    const action = typing || onControl || shortcut ? undefined : actionFor(key, event);
    if (!action) return;
    event.preventDefault();
    // A key held down must not accept plate after plate unseen.
    if (!event.repeat || key in ARROWS || "+=-[]".includes(key)) action();
  }

  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("keydown", pressed, { signal });
  addEventListener(
    "keyup",
    (event) => event.key.toLowerCase() === "h" && (outlinesHidden.value = false),
    {
      signal,
    },
  );
  addEventListener("blur", () => (outlinesHidden.value = false), { signal });
  onBeforeUnmount(() => listening.abort());
  return { outlinesHidden, crosshair };
}
