/** Scans and files as they come, each handled in its turn, so that a photo goes under its own scan. */
import { computed, ref, shallowRef } from "vue";

import { plates } from "@/api/clients";
import { placeText } from "@/format";
import type { Place, Plate } from "@/gen/platecount/v1/records_pb";

import { isIgnored } from "./dropped";
import { addRow, pathOf, plannedTarget, readyRows, removeRows, replan, rows } from "./plan";
import type { Row, Target } from "./plan";
import { upload } from "./sending";

/** Where the next photo goes. */
export const next = shallowRef<Target>();
/** A barcode was scanned whose plates have come already. */
export const offer = shallowRef<{ barcode: string; plates: Plate[] }>();
export const setAside = ref<{ name: string; why: string }[]>([]);

let turn: Promise<unknown> = Promise.resolve();

export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = turn.then(work);
  turn = done.catch(() => {});
  return done;
}

const keyOf = (place?: Place) => place && `${place.sampleId}\n${placeText(place)}`;
const isAt = (place: Place) => (row: Row) => keyOf(row.target?.planned) === keyOf(place);
const plannedInTable = computed(() => new Set(rows.map((row) => keyOf(row.target?.planned))));
export const isInTable = (place: Place) => plannedInTable.value.has(keyOf(place));

export async function scan(barcode: string): Promise<void> {
  [next.value, offer.value] = [undefined, undefined];
  const { places, arrived } = await plates.listAwaitedPlates({ barcode });
  const place = places.find((each) => !isInTable(each)) ?? places[0];
  if (arrived.length) offer.value = { barcode, plates: arrived };
  else next.value = { ...(place ? plannedTarget(place) : { cells: { sample: barcode } }), barcode };
}

export function takeOffer(target: Target): void {
  [next.value, offer.value] = [target, undefined];
}

/** Moves on to the worklist's next plate that is not in the table. */
export async function advance(): Promise<void> {
  const { places } = await plates.listAwaitedPlates({});
  const index = places.findIndex((place) => keyOf(place) === keyOf(next.value?.planned));
  const lost = next.value && index < 0;
  const place = lost ? undefined : places.slice(index + 1).find((each) => !isInTable(each));
  next.value = place && plannedTarget(place);
}

function named(names: string[]) {
  return plates.previewPlates({
    photos: names.map((fileName) => ({ fileName })),
  });
}

/** A photo that the worklist names goes to that place, whatever was scanned or typed. */
export async function addPhotos(files: File[]): Promise<void> {
  const stamp = (file: File) => [pathOf(file), file.size, file.lastModified].join();
  const listed = new Set(readyRows().map((row) => stamp(row.file)));
  const photos = files
    .filter((file) => !isIgnored(pathOf(file)))
    .sort((a, b) => pathOf(a).localeCompare(pathOf(b), undefined, { numeric: true }));
  const previews = (await named(photos.map(pathOf))).plates;
  let usedScan = false;
  for (const [index, file] of photos.entries()) {
    const { place, notAPhoto } = previews[index]!;
    const why = listed.has(stamp(file)) ? "it is in the table already" : notAPhoto;
    if (why) setAside.value.push({ name: pathOf(file), why });
    else if (place) void upload(addRow(file, plannedTarget(place)));
    else {
      const target = next.value;
      // A plate that is scanned and photographed again, before it was sent, is a retake.
      if (target?.planned) removeRows((row) => row.stage === "ready" && isAt(target.planned!)(row));
      void upload(addRow(file, target));
      usedScan = true;
      if (target?.planned) await advance().catch(() => (next.value = undefined));
      else if (target?.retakeOf) next.value = undefined;
    }
  }
  if (usedScan && !next.value?.planned) next.value = undefined;
}

/** After a worklist is imported, the photos in the table that it names take their places. */
export async function matchToWorklist(): Promise<void> {
  const open = readyRows().filter((row) => !row.target && !row.typed.sample);
  const previews = (await named(open.map((row) => row.name))).plates;
  for (const [index, { place }] of previews.entries())
    if (place) Object.assign(open[index]!, { target: plannedTarget(place), typed: {} });
  replan();
}

/** The plate that it was of is then the next to be photographed. */
export function remove(row: Row): void {
  if (row.target && !row.existing) next.value = row.target;
  removeRows((each) => each === row);
}
