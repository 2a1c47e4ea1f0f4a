/** What a click, a drag or a key does to the plate. */
import { computed, ref, shallowRef, watch } from "vue";

import type { Dish } from "@/gen/platecount/v1/plate_pb";
import { notify } from "@/notifications";

import { distance, inPolygon, dishOutline, normalisedDish, type Point } from "./geometry";
import { halves, isUnknown, markAt, markNear, typicalRadius, UNKNOWN, type Mark } from "./marks";
import type { Review } from "./review";

export type Tool = "toggle" | "lasso" | "split" | "relabel" | "dish";
export type Tools = ReturnType<typeof useTools>;

/** In the screen's pixels: the least radius of a target, and the gap within which it was missed. */
const AIM = { mouse: { radius: 8, miss: 3 }, finger: { radius: 12, miss: 20 } };
const DOUBLE_PRESS_MS = 400;
const MOST_LASSO_POINTS = 1000;

/** `rememberView` returns a function that brings back the view as it is now. */
export function useTools(review: Review, rememberView: () => (() => void) | undefined) {
  const { labels } = review;
  const tool = ref<Tool>("toggle");
  const label = ref("");
  const lasso = shallowRef<Point[]>([]);
  const selection = shallowRef<number[]>([]);
  const movedDish = shallowRef<Dish>();
  const selected = computed(() => selection.value.flatMap((id) => review.marks.value[id] ?? []));
  const polygon = () => lasso.value.flatMap(({ x, y }) => [x, y]);

  watch(
    labels,
    (names) => (label.value = names.includes(label.value) ? label.value : (names[0] ?? "")),
    { immediate: true },
  );
  watch(tool, () => (finish(), clear()));
  // Its colonies have other ids.
  watch(() => review.reading.value.number, clear);

  /** By operation: brings back what was on the screen when it was made. */
  const scenes = new Map<string, () => void>();

  function record(...edit: Parameters<Review["add"]>): void {
    const [view, chosen, { number }] = [rememberView(), selection.value, review.reading.value];
    const wasLassoed = lasso.value.length > 0;
    scenes.set(review.add(...edit) ?? "", () => {
      view?.();
      if (!wasLassoed && number === review.reading.value.number) selection.value = chosen;
    });
  }

  function undo(): void {
    if (movedDish.value || lasso.value.length) return clear();
    const id = review.undo();
    if (!id) return notify("You have no correction of your own to undo here.");
    clear();
    scenes.get(id)?.();
  }

  function redo(): void {
    applyDish();
    clear();
    review.redo();
  }

  function clear(): void {
    [lasso.value, selection.value, movedDish.value] = [[], [], undefined];
  }

  function onPhoto({ x, y }: Point): boolean {
    const { width, height } = review.machine.value!.result;
    return x >= 0 && y >= 0 && x <= width && y <= height;
  }

  /** A method may have a colour class of that name, which needs no second look. */
  function unnamed(mark: Mark): boolean {
    return isUnknown(mark) && !labels.value.includes(UNKNOWN);
  }

  function inDoubt(mark: Mark): boolean {
    return mark.unsure || unnamed(mark);
  }

  function apply(kind: string, marks: Mark[]): void {
    if (marks.length) record({ kind, label: kind === "relabel" ? label.value : "" }, marks);
  }

  function split(mark: Mark): void {
    const circles = halves(mark);
    if (circles.every(onPhoto)) record({ kind: "split", circles }, [mark]);
  }

  /** `scale` is screen pixels for one of the photo's. */
  function actAt(point: Point, scale: number, pointer: keyof typeof AIM = "mouse"): void {
    const { radius, miss } = AIM[pointer];
    const mark = markAt(review.marks.value, point, radius / scale);
    const missed = markNear(review.marks.value, point, miss / scale);
    if (tool.value === "lasso") extendLasso(point);
    else if (selection.value.length) selection.value = [];
    else if (mark && tool.value === "split") split(mark);
    else if (mark && tool.value === "relabel") apply("relabel", [mark]);
    else if (mark && tool.value === "toggle") apply(mark.counted ? "remove" : "keep", [mark]);
    else if (missed) selection.value = [missed.id];
    else if (tool.value === "toggle") addAt(point);
  }

  function addAt(point: Point): void {
    const dish = review.dish.value!;
    if (!onPhoto(point) || !inPolygon(point, dishOutline(dish))) return;
    const radius = typicalRadius(review.marks.value, dish.major / 60);
    record({ kind: "add", label: label.value, circles: [{ ...point, radius }] });
  }

  function extendLasso(point: Point): void {
    if (lasso.value.length < MOST_LASSO_POINTS) lasso.value = [...lasso.value, point];
    const loop = polygon();
    selection.value = review.marks.value
      .filter((mark) => (mark.counted || mark.unsure) && inPolygon(mark, loop))
      .map((mark) => mark.id);
  }

  function reshapeDish(change: (dish: Dish) => Partial<Dish>): void {
    const dish = movedDish.value ?? review.dish.value!;
    movedDish.value = {
      ...dish,
      ...change(dish),
      shape: dish.shape === "square" ? "square" : "round",
    } as Dish;
  }

  function dragDish(handle: "move" | "major" | "minor", point: Point): void {
    reshapeDish((dish) => {
      if (handle === "move") return point;
      const radius = distance(dish, point);
      if (handle === "minor") return { minor: radius };
      const angle = (Math.atan2(point.y - dish.y, point.x - dish.x) * 180) / Math.PI;
      return { major: radius, minor: (dish.minor * radius) / dish.major, angle };
    });
  }

  /** Ends a drag: a moved dish becomes an edit, and a lasso waits to be told what to do. */
  function finish(): void {
    if (movedDish.value || lasso.value.length < 3) {
      applyDish();
      clear();
    }
  }

  function applyDish(): void {
    if (movedDish.value) record({ kind: "move_dish", dish: normalisedDish(movedDish.value) });
    movedDish.value = undefined;
  }

  /** The second of a double press on the card is meant neither for it nor for the photo under it. */
  let cardPressed = -Infinity;
  const followsCardPress = (event: Event) => event.timeStamp - cardPressed < DOUBLE_PRESS_MS;

  function guardCard(event: Event): void {
    if (followsCardPress(event)) event.stopPropagation();
    cardPressed = event.timeStamp;
  }

  function onSelection(kind: "remove" | "keep" | "relabel" | "split" | "exclude"): void {
    applyDish();
    if (kind === "exclude" && lasso.value.length > 2) record({ kind, polygon: polygon() });
    else if (kind === "split") selected.value.forEach(split);
    else if (kind !== "exclude") apply(kind, selected.value);
    clear();
  }

  /** Chooses the next unsure object or unknown colony, starting again after the last. */
  function nextUnsure(after = selection.value[0] ?? -1): Mark | undefined {
    const unsure = review.marks.value.filter(inDoubt);
    const next = unsure.find((mark) => mark.id > after) ?? unsure[0];
    [lasso.value, selection.value] = [[], next ? [next.id] : []];
    return next;
  }

  return {
    tool,
    label,
    lasso,
    selection,
    selected,
    movedDish,
    unnamed,
    inDoubt,
    clear,
    undo,
    redo,
    guardCard,
    followsCardPress,
    apply,
    actAt,
    extendLasso,
    reshapeDish,
    dragDish,
    finish,
    onSelection,
    nextUnsure,
  };
}
