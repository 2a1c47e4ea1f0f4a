/** A sampling point's results as the lines of charts: one chart for each test and class. */
import { timestampMs } from "@bufbuild/protobuf/wkt";

import type { Cfu, Limit } from "@/gen/platecount/v1/cfu_pb";
import type { TrendPoint } from "@/gen/platecount/v1/samples_pb";

import type { Line } from "./TimeChart.vue";

export interface Entry {
  point: TrendPoint;
  result: Cfu;
  limit?: Limit;
}

export const TEAL = "#0b5d66";
export const AMBER = "#c77700";
const RED = "#a61b1b";

export function line(
  label: string,
  colour: string,
  data: Line["data"],
  style: Partial<Line> = {},
): Line {
  return { label, data, borderColor: colour, backgroundColor: colour, ...style };
}

export function byChart(points: TrendPoint[]): [string, Entry[]][] {
  const entries = points.flatMap((point) =>
    [point.result!, ...point.classes].map((result) => ({
      point,
      result,
      limit: point.appliedLimits.find((each) => each.className === result.className),
    })),
  );
  const title = ({ point, result }: Entry) =>
    [point.testCode, result.className, result.unit].filter(Boolean).join(", ");
  return [...Map.groupBy(entries, title)];
}

/** A log axis has no 0, so a limit of 0 is drawn as "<1" is. A triangle points the way that a result lies. */
export function resultLines(entries: Entry[]): Line[] {
  const series = (value: (entry: Entry) => number | undefined) =>
    entries.map((entry) => ({
      x: timestampMs(entry.point.time!),
      y: value(entry) === 0 ? 1 : (value(entry) ?? null),
      text: `${entry.point.sampleId}: ${entry.result.text}`,
    }));
  const kindOf = ({ result }: Entry) => (result.value === 0 ? "<" : result.comparator);
  const results = (comparator: string) =>
    series((entry) => (kindOf(entry) === comparator ? entry.result.value : undefined));
  const colours = entries.map(({ point, result }) =>
    (result.verdict || point.verdict) === "fail" ? RED : TEAL,
  );
  const marks = {
    showLine: false,
    pointRadius: 6,
    pointBorderColor: colours,
    pointBackgroundColor: colours,
  };
  const hollow = {
    ...marks,
    pointStyle: "triangle",
    pointBackgroundColor: "white",
    pointBorderWidth: 2,
  } as const;
  const limit = { stepped: true, pointStyle: "line", pointRadius: 12, borderWidth: 2 } as const;
  return [
    line("Result", TEAL, results("="), { ...marks, pointRadius: 5 }),
    line("Less than", TEAL, results("<"), { ...hollow, pointRotation: 180 }),
    line("More than", TEAL, results(">"), hollow),
    line(
      "Minimum",
      RED,
      series((entry) => entry.limit?.minimum),
      { ...limit, borderDash: [2, 3] },
    ),
    line(
      "Alert limit",
      AMBER,
      series((entry) => entry.limit?.alert),
      { ...limit, borderDash: [6, 4] },
    ),
    line(
      "Action limit",
      RED,
      series((entry) => entry.limit?.maximum),
      limit,
    ),
  ].filter(({ data }) => data.some(({ y }) => y !== null));
}
