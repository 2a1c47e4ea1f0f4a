/** Times in a form's fields, which are in the browser's zone and to the minute. */
import { timestampDate, timestampFromDate, type Timestamp } from "@bufbuild/protobuf/wkt";

import type { Field } from "@/dialogs";

function local(time: Timestamp | undefined): string {
  if (!time) return "";
  const date = timestampDate(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function timeField(name: string, label: string, time: Timestamp | undefined): Field {
  return { name, label, kind: "datetime-local", value: local(time) };
}

/** A field that was left alone keeps its seconds. */
export function typedTime(text: string | undefined, before: Timestamp | undefined) {
  if (text === local(before)) return before;
  return text ? timestampFromDate(new Date(text)) : undefined;
}
