/** The lists that pages show. */
import type { MessageInitShape } from "@bufbuild/protobuf";

import type { ListPlatesRequestSchema } from "@/gen/platecount/v1/plates_pb";
import type { HistoryFilterSchema } from "@/gen/platecount/v1/reports_pb";
import type { SampleFilterSchema } from "@/gen/platecount/v1/samples_pb";

import { plates, reports, samples } from "./clients";

export type PlateFilter = Omit<MessageInitShape<typeof ListPlatesRequestSchema>, "$typeName">;
export type SampleFilter = MessageInitShape<typeof SampleFilterSchema>;
export type HistoryFilter = MessageInitShape<typeof HistoryFilterSchema>;

export const listPlates = (filter: PlateFilter, most = Infinity) =>
  upTo(most, async (page) => {
    const found = await plates.listPlates({ ...filter, ...page });
    return [found.plates, found.nextPageToken];
  });

export const listSamples = (filter: SampleFilter, most: number, oldestFirst = false) =>
  upTo(most, async (page) => {
    const found = await samples.listSamples({ filter, oldestFirst, ...page });
    return [found.samples, found.nextPageToken];
  });

export const listHistory = (filter: HistoryFilter, most: number) =>
  upTo(most, async (page) => {
    const found = await reports.listHistory({ filter, ...page });
    return [found.entries, found.nextPageToken];
  });

/** Reads a list page by page, up to a number of items. `more` says whether it was cut there. */
async function upTo<T>(
  most: number,
  page: (request: { pageToken: string; pageSize: number }) => Promise<[T[], string]>,
): Promise<{ items: T[]; more: boolean }> {
  const items: T[] = [];
  let pageToken = "";
  do {
    const [found, next] = await page({ pageToken, pageSize: Math.min(most - items.length, 500) });
    items.push(...found);
    pageToken = next;
  } while (pageToken && items.length < most);
  return { items, more: Boolean(pageToken) };
}
