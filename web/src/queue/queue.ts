/** The plates that wait for a person, in the order that they are reviewed. */
import { shallowRef } from "vue";

import { plates } from "@/api/clients";
import type { Plate } from "@/gen/platecount/v1/records_pb";

type Filter = Parameters<typeof plates.listPlates>[0];

export const VIEWS: Record<string, Filter[]> = {
  "To review": [
    { needsReview: true },
    { state: "failed" },
    { state: "counted", needsReview: false, cleanNegative: false },
  ],
  "Clean negatives": [{ cleanNegative: true }],
  Unmatched: [{ unmatched: true }],
  "Being counted": [{ state: "queued" }],
  Reviewed: [{ state: "reviewed" }, { state: "signed" }],
  Approved: [{ state: "approved" }],
  All: [{}],
};

/** The list that a plate was opened from: accepting it moves on to the next in this. */
export const order = shallowRef<string[]>([]);

export async function listView(
  view: string,
  search = "",
  most = 100,
): Promise<{ plates: Plate[]; more: boolean }> {
  const parts = await Promise.all(
    (VIEWS[view] ?? [{}]).map((filter) => upTo({ ...filter, search }, most)),
  );
  // A part that was cut short hides the later ones, or flagged plates would not all come first.
  const cut = parts.findIndex((part) => part.more);
  // Plates are reviewed in the order that they came in.
  const inOrder = ({ plates }: { plates: Plate[] }) =>
    view === "To review" ? plates.toReversed() : plates;
  return { plates: parts.slice(0, cut + 1 || undefined).flatMap(inOrder), more: cut >= 0 };
}

async function upTo(filter: Filter, most: number): Promise<{ plates: Plate[]; more: boolean }> {
  const found: Plate[] = [];
  let pageToken = "";
  do {
    const page = await plates.listPlates({ ...filter, pageToken, pageSize: most - found.length });
    found.push(...page.plates);
    pageToken = page.nextPageToken;
  } while (pageToken && found.length < most);
  return { plates: found, more: Boolean(pageToken) };
}

export function neighbour(id: string, step: number): string | undefined {
  const index = order.value.indexOf(id);
  return index < 0 ? undefined : order.value[index + step];
}
