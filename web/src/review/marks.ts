/**
 * What is drawn on a plate: the machine's colonies with a person's edits applied.
 *
 * The server applies the same edits and its count is the record. They are applied here too so that
 * a click shows at once, and while the connection is down. tests/app_vectors.json holds both to
 * the same answers.
 */
import type { Colony, Edit } from "@/gen/platecount/v1/plate_pb";

import { distance, inPolygon, type Circle, type Point } from "./geometry";

export interface Mark extends Circle {
  id: number;
  /** Empty for a person's circle. */
  outline: number[];
  label: string;
  /** Absent unless the model gave the label. */
  labelProbability?: number | undefined;
  type: string;
  diameterMm?: number | undefined;
  colour: number[];
  counted: boolean;
  unsure: boolean;
  /** Why it is left out. */
  reason: string;
  /** Whether it is likely enough to show and to click, even if it is left out. */
  plausible: boolean;
}

const PLAUSIBLE_SCORE = 0.2;
/** The label of a colony whose species the model cannot name. */
export const UNKNOWN = "unknown";

export function isUnknown(mark: Mark): boolean {
  return mark.counted && mark.label === UNKNOWN;
}

export function labelText({ label, labelProbability }: Mark): string {
  return labelProbability ? `${label}, ${Math.floor(labelProbability * 100)}%` : label;
}

function machineMark({ box, score, ...colony }: Colony): Mark {
  const { x, y, width, height } = box!;
  const circle = { x: x + width / 2, y: y + height / 2, radius: (width + height) / 4 };
  const plausible = colony.counted || colony.unsure || score >= PLAUSIBLE_SCORE;
  return { ...colony, ...circle, plausible };
}

function manualMark(id: number, { x, y, radius }: Circle, label: string): Mark {
  const verdict = { counted: true, unsure: false, reason: "", plausible: true };
  return { id, x, y, radius, label, outline: [], type: "manual", colour: [], ...verdict };
}

/** `labels` are the classes that there are now. An edit may be older than they are. */
export function applyEdits(colonies: Colony[], edits: Edit[], labels: string[]): Mark[] {
  const marks = colonies.map(machineMark);
  const current = (label: string) =>
    labels.includes(label) ? label : labels.length > 1 ? UNKNOWN : (labels[0] ?? label);
  for (const { kind, colonyIds, circles, label } of edits) {
    const named = colonyIds.flatMap((id) => marks[id] ?? []);
    const reason = { remove: "removed", keep: "", split: "split" }[kind];
    for (const mark of named) {
      if (kind === "sort") {
        mark.type = label;
        continue;
      }
      Object.assign(mark, { unsure: false, plausible: kind !== "split" });
      if (reason !== undefined) Object.assign(mark, { reason, counted: !reason });
      if (kind === "relabel")
        Object.assign(mark, { label: current(label), labelProbability: undefined });
    }
    for (const circle of circles)
      marks.push(manualMark(marks.length, circle, (!label && named[0]?.label) || current(label)));
  }
  const excluded = exclusions(edits);
  for (const mark of marks.filter((each) => excluded.some((polygon) => inPolygon(each, polygon))))
    Object.assign(mark, {
      counted: false,
      unsure: false,
      reason: mark.reason || "excluded_region",
    });
  return marks;
}

export function exclusions(edits: Edit[]): number[][] {
  return edits.filter((each) => each.kind === "exclude").map((each) => each.polygon);
}

/** The mark whose centre a point is most nearly at, so that a small one on a large one can be hit. */
export function markAt(marks: Mark[], point: Point, leastRadius: number): Mark | undefined {
  const nearness = (mark: Mark) => distance(mark, point) / Math.max(mark.radius, leastRadius);
  const hits = marks.filter((mark) => mark.plausible && nearness(mark) <= 1);
  const rank = (mark: Mark) =>
    (mark.counted || mark.unsure ? 0 : 1e6) + distance(mark, point) + mark.radius;
  return hits.sort((a, b) => rank(a) - rank(b))[0];
}

/** The nearest mark that is shown, if its edge is within `gap` of a point. */
export function markNear(marks: Mark[], point: Point, gap: number): Mark | undefined {
  const beyond = (mark: Mark) => distance(mark, point) - mark.radius;
  const near = marks.filter((mark) => (mark.counted || mark.unsure) && beyond(mark) <= gap);
  return near.sort((a, b) => beyond(a) - beyond(b))[0];
}

/** Two circles along the outline's longest line. */
export function halves(mark: Mark): Circle[] {
  let [dx, dy] = [mark.radius / 2, 0];
  for (let i = 0, half = mark.outline.length / 2; i < half; i += 2) {
    const [x, y] = [
      mark.outline[i]! - mark.outline[i + half]!,
      mark.outline[i + 1]! - mark.outline[i + half + 1]!,
    ];
    if (i === 0 || Math.hypot(x, y) / 4 > Math.hypot(dx, dy)) [dx, dy] = [x / 4, y / 4];
  }
  return [1, -1].map((side) => ({
    x: mark.x + side * dx,
    y: mark.y + side * dy,
    radius: mark.radius * 0.55,
  }));
}

export function typicalRadius(marks: Mark[], fallback: number): number {
  const radii = marks.filter((mark) => mark.counted).map((mark) => mark.radius);
  return radii.sort((a, b) => a - b)[radii.length >> 1] ?? fallback;
}
