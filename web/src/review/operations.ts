/** Turns operations into edits, as the server's replay.py does. tests/app_vectors.json holds both. */
import type { Edit } from "@/gen/platecount/v1/plate_pb";
import type { Operation } from "@/gen/platecount/v1/records_pb";

import { distance, type Circle, type Point } from "./geometry";

export function standing(operations: Operation[]): Operation[] {
  const undone = new Set(operations.map((each) => each.undoes));
  return operations.filter((each) => each.edit && !undone.has(each.id));
}

/** Added colonies are numbered from `candidates`, the number of the machine's. */
export function replay(base: Edit[], operations: Operation[], candidates: number): Edit[] {
  const edits: Edit[] = [];
  const added: (Circle & { id: number })[] = [];
  const split = new Set<number>();

  function append(edit: Edit): void {
    edits.push(edit);
    if (["add", "split"].includes(edit.kind))
      for (const circle of edit.circles) added.push({ ...circle, id: candidates + added.length });
    if (edit.kind === "split") edit.colonyIds.forEach((id) => split.add(id));
  }

  function addedAt(point: Point, among = added): number[] {
    const holding = among.filter((circle) => distance(circle, point) <= circle.radius);
    holding.sort((a, b) => distance(a, point) - distance(b, point));
    return holding.slice(0, 1).map(({ id }) => id);
  }

  function add(edit: Edit): void {
    const whole = added.filter(({ id }) => !split.has(id));
    const again = edit.circles.flatMap((circle) => addedAt(circle, whole));
    const circles = edit.circles.filter((circle) => !addedAt(circle, whole).length);
    if (again.length) append({ ...edit, kind: "keep", colonyIds: again, circles: [], label: "" });
    if (circles.length) append({ ...edit, circles });
  }

  base.forEach(append);
  for (const { edit, addedColonies } of standing(operations)) {
    const named = [...edit!.colonyIds, ...addedColonies.flatMap((each) => addedAt(each))];
    const colonyIds = named.filter((id) => !split.has(id));
    if (edit!.kind === "add") add(edit!);
    else if (colonyIds.length || ["move_dish", "exclude"].includes(edit!.kind))
      append({ ...edit!, colonyIds });
  }
  return edits;
}
