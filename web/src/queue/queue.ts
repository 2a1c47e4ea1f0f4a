/** The plates that wait for a person, in the order that they are reviewed. */
import { shallowRef } from "vue";

import { listPlates, type PlateFilter } from "@/api/lists";
import type { Plate } from "@/gen/platecount/v1/records_pb";

/** Work is listed oldest first, so that however long a list is, it hides only the newest. */
const work = (...filters: PlateFilter[]) => filters.map((each) => ({ ...each, oldestFirst: true }));

export const VIEWS: Record<string, PlateFilter[]> = {
  "To review": work(
    { needsReview: true },
    { state: "failed" },
    { state: "counted", needsReview: false, cleanNegative: false },
  ),
  "Clean negatives": work({ cleanNegative: true }),
  Unmatched: work({ unmatched: true }),
  "Being counted": work({ state: "queued" }),
  Reviewed: [{ state: "reviewed" }, { state: "signed" }],
  Approved: [{ state: "approved" }],
  All: [{}],
};

/** The list that a plate was opened from: accepting it moves on to the next in this. */
export const order = shallowRef<string[]>([]);

/** `most` is for each of the view's parts. */
export async function listView(
  view: string,
  search = "",
  most = 100,
): Promise<{ plates: Plate[]; more: boolean }> {
  const parts = await Promise.all(
    (VIEWS[view] ?? [{}]).map((filter) => listPlates({ ...filter, search }, most)),
  );
  return { plates: parts.flatMap((part) => part.items), more: parts.some((part) => part.more) };
}

export function neighbour(id: string, step: number): string | undefined {
  const index = order.value.indexOf(id);
  return index < 0 ? undefined : order.value[index + step];
}
