/** Tells a finger's deliberate tap from a double tap, a pan, a pinch and a resting finger. */
import { onScopeDispose } from "vue";

import { distance, type Point } from "../geometry";

const MOST_MOVEMENT = 6;
const LONGEST_MS = 400;
const DOUBLE_TAP_MS = 320;
const DOUBLE_TAP_PIXELS = 32;

/** Points are the screen's. */
export function useTaps(tapped: (point: Point) => void, doubleTapped: (point: Point) => void) {
  let touch: (Point & { time: number; isSecond: boolean }) | undefined;
  let waiting: (Point & { timer: number }) | undefined;
  const pointOf = (event: PointerEvent) => ({ x: event.clientX, y: event.clientY });

  function settle(stands: boolean): void {
    const tap = waiting;
    waiting = undefined;
    clearTimeout(tap?.timer);
    if (tap && stands) tapped(tap);
  }

  function down(event: PointerEvent): void {
    const point = pointOf(event);
    const isSecond = Boolean(waiting && distance(waiting, point) < DOUBLE_TAP_PIXELS);
    settle(!isSecond);
    touch = event.isPrimary ? { ...point, time: event.timeStamp, isSecond } : undefined;
  }

  function move(event: PointerEvent): void {
    if (touch && distance(touch, pointOf(event)) > MOST_MOVEMENT) touch = undefined;
  }

  function up(event: PointerEvent): void {
    move(event);
    const ended = touch;
    touch = undefined;
    if (!ended || event.type !== "pointerup" || event.timeStamp - ended.time > LONGEST_MS) return;
    if (ended.isSecond) doubleTapped(ended);
    else waiting = { ...ended, timer: window.setTimeout(() => settle(true), DOUBLE_TAP_MS) };
  }

  onScopeDispose(() => settle(false));
  return { down, move, up };
}
