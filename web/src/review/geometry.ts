/** Plane geometry in the photo's pixels. Polygons are flat: x1, y1, x2, y2 and so on. */
import type { Dish } from "@/gen/platecount/v1/plate_pb";

export interface Point {
  x: number;
  y: number;
}

export interface Circle extends Point {
  radius: number;
}

/** The circle that spans the longer side of the corners' bounding box. */
export function spanningCircle(corners: number[]): Circle {
  const span = (axis: number) => {
    const values = corners.filter((_, index) => index % 2 === axis);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, half: (high - low) / 2 };
  };
  const [x, y] = [span(0), span(1)];
  return { x: x.middle, y: y.middle, radius: Math.max(x.half, y.half) };
}

export function inPolygon({ x, y }: Point, polygon: number[]): boolean {
  let inside = false;
  for (let i = 0, j = polygon.length - 2; i < polygon.length; j = i, i += 2) {
    const [x1, y1, x2, y2] = [polygon[i]!, polygon[i + 1]!, polygon[j]!, polygon[j + 1]!];
    if (y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1)) inside = !inside;
  }
  return inside;
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** A point given along the dish's two axes, with 1 on its edge. */
export function onDish(dish: Dish, along: number, across: number): Point {
  const angle = (dish.angle * Math.PI) / 180;
  const [u, v] = [along * dish.major, across * dish.minor];
  return {
    x: dish.x + u * Math.cos(angle) - v * Math.sin(angle),
    y: dish.y + u * Math.sin(angle) + v * Math.cos(angle),
  };
}

export function dishOutline(dish: Dish): number[] {
  return Array.from({ length: 96 }, (_, step) => {
    const [cos, sin] = [Math.cos((step * Math.PI) / 48), Math.sin((step * Math.PI) / 48)];
    const stretch = dish.shape === "round" ? 1 : 1 / Math.max(Math.abs(cos), Math.abs(sin));
    const { x, y } = onDish(dish, cos * stretch, sin * stretch);
    return [x, y];
  }).flat();
}

/** As the server wants it: with a shape, and the longer axis first. */
export function normalisedDish(dish: Dish): Dish {
  const [major, minor] = [Math.max(dish.major, 8), Math.max(dish.minor, 8)];
  const shape = dish.shape === "square" ? "square" : "round";
  return major >= minor
    ? { ...dish, shape, major, minor }
    : { ...dish, shape, major: minor, minor: major, angle: dish.angle + 90 };
}
