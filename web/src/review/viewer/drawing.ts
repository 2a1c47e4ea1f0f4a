/** Draws the outlines. Shape, not colour alone, tells counted, unsure and left out apart. */
import { UNKNOWN, type Mark } from "../marks";

// Okabe and Ito's palette, which stays distinct to colour-blind eyes. Its orange marks doubt.
const PALETTE = ["#00e6a0", "#56b4e9", "#f0e442", "#e69fd0", "#ffffff", "#3d8bff"];
// For a model with more species than that.
const MORE = ["#ff4d6d", "#a06bff", "#9be000", "#00f0ff", "#ff3df0", "#d9b38c"];
export const UNSURE = "#ff9600";

export function classColour(labels: string[], label: string): string {
  const colours = [...PALETTE, ...MORE];
  if (label === UNKNOWN && !labels.includes(label)) return UNSURE;
  return colours[Math.max(labels.indexOf(label), 0) % colours.length]!;
}

function polygon(path: Path2D, points: number[]): Path2D {
  path.moveTo(points[0]!, points[1]!);
  for (let i = 2; i < points.length; i += 2) path.lineTo(points[i]!, points[i + 1]!);
  // Cheaper than closePath, whose cost grows with the size of the path.
  path.lineTo(points[0]!, points[1]!);
  return path;
}

function circle(path: Path2D, { x, y }: Mark, radius: number): void {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

/** What a person added is a square, which no outline of the machine's ever is. */
function square({ x, y }: Mark, half: number): number[] {
  return [x - half, y - half, x + half, y - half, x + half, y + half, x - half, y + half];
}

/** Drawn `gap` outside the edge, so that even a small colony stays in full view. */
function outlines(marks: Mark[], gap: number): Path2D {
  const path = new Path2D();
  for (const mark of marks) {
    const [centre, grown] = [[mark.x, mark.y], 1 + gap / mark.radius];
    if (mark.outline.length)
      polygon(
        path,
        mark.outline.map((value, i) => centre[i % 2]! + (value - centre[i % 2]!) * grown),
      );
    else polygon(path, square(mark, mark.radius + gap));
  }
  return path;
}

/** `pixel` is the size of one screen pixel, in the photo's. */
export function drawMarks(
  context: CanvasRenderingContext2D,
  pixel: number,
  marks: Mark[],
  labels: string[],
  excluded: number[][],
): void {
  function stroke(path: Path2D, colour: string, width: number, dash: number[] = []) {
    context.setLineDash(dash.map((length) => length * pixel));
    for (const [style, extra] of [
      ["#0008", 1.2],
      [colour, 0],
    ] as const) {
      Object.assign(context, { strokeStyle: style, lineWidth: (width + extra) * pixel });
      context.stroke(path);
    }
  }

  context.fillStyle = "#0009";
  for (const points of excluded) {
    context.fill(polygon(new Path2D(), points), "evenodd");
    stroke(polygon(new Path2D(), points), "#fff", 1, [6, 4]);
  }
  const [crosses, rings] = [new Path2D(), new Path2D()];
  for (const mark of marks) {
    const { x, y, radius } = mark;
    if (mark.unsure) circle(rings, mark, radius + 8 * pixel);
    if (mark.reason === "removed")
      for (const side of [radius * 0.7, -radius * 0.7])
        polygon(crosses, [x - side, y - Math.abs(side), x + side, y + Math.abs(side)]);
  }
  const ignored = ["removed", "excluded_region", "outside_dish"];
  stroke(
    outlines(
      marks.filter((mark) => mark.plausible && !mark.counted && !ignored.includes(mark.reason)),
      2.5 * pixel,
    ),
    "#ccc",
    1,
    [2, 3],
  );
  stroke(crosses, "#fff", 1.2);
  const counted = Map.groupBy(
    marks.filter((mark) => mark.counted),
    (mark) => mark.label,
  );
  for (const [label, members] of counted)
    stroke(outlines(members, 2.5 * pixel), classColour(labels, label), label === UNKNOWN ? 3 : 1.4);
  stroke(rings, UNSURE, 2, [5, 3]);
}
