/** Records as a technician reads them, and numbers as one types them. */
import { timestampDate, type Timestamp } from "@bufbuild/protobuf/wkt";

import type { Cfu } from "./gen/platecount/v1/cfu_pb";
import type { Place, Plate, Reading } from "./gen/platecount/v1/records_pb";

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

export function dilutionText(ratio: string): string {
  if (ratio === "1:1") return "undiluted";
  const zeros = /^1:1(0+)$/.exec(ratio)?.[1]?.length;
  return zeros ? `10⁻${[...String(zeros)].map((digit) => SUPERSCRIPTS[+digit]).join("")}` : ratio;
}

export function levelText(place: Pick<Place, "dilution" | "volumeMl">): string {
  return dilutionText(place.dilution) + (place.volumeMl === 1 ? "" : `, ${place.volumeMl} mL`);
}

export function placeText(place: Place): string {
  return `${place.testCode}, ${levelText(place)}, replicate ${place.replicate}`;
}

export function plateName(plate: Plate): string {
  return plate.place?.sampleId || plate.fileName || "Unnamed plate";
}

export function reported(plate: Plate): Reading {
  return plate.readings[plate.reportedReading - 1]!;
}

export function countText(reading: Reading): string {
  return spaced(reading.condition) || String(reading.count ?? "–");
}

/** The total, and then each class that did not pass. */
export function resultText([total, ...classes]: Cfu[]): string {
  const notable = classes.filter(({ verdict }) => verdict && verdict !== "pass");
  return [total?.text ?? "–", ...notable.map((each) => `${each.className}: ${each.text}`)].join(
    "; ",
  );
}

export function wasCorrected({ machineCount, count }: Reading): boolean {
  return machineCount !== undefined && machineCount !== count;
}

export function spaced(code: string): string {
  return code.replaceAll(/[_.]/g, " ");
}

export function when(time: Timestamp | undefined): string {
  return time
    ? timestampDate(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })
    : "";
}

export function figure(value: number): string {
  return value.toLocaleString([], { maximumSignificantDigits: 3 });
}

export function plural(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function samplePath(id: string): string {
  return `/samples/${encodeURIComponent(id)}`;
}

/** Nothing for an empty field. A decimal comma is fine, but 1,000 could be either. */
export function typedNumber(name: string, text: string): number | undefined {
  const typed = text.replaceAll(/\s/g, "");
  if (!typed) return undefined;
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(typed))
    throw new Error(
      `${name}: write ${typed} without a thousands separator, or with other decimals`,
    );
  const number = Number(typed.replace(",", "."));
  if (!Number.isFinite(number)) throw new Error(`${name} is not a number: ${text}`);
  return number;
}

export function typedWhole(name: string, text: string): number | undefined {
  const number = typedNumber(name, text);
  if (number !== undefined && !(Number.isInteger(number) && number >= 0 && number < 2 ** 31))
    throw new Error(`${name} is not a whole number: ${text}`);
  return number;
}
