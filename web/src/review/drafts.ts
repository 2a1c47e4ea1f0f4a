/** Edits that the server does not have yet, kept in the browser for the person who made them. */
import { fromJson, toJson, type JsonValue } from "@bufbuild/protobuf";
import { ref } from "vue";

import { session } from "@/api/session";
import { EditSchema, type Edit } from "@/gen/platecount/v1/plate_pb";

export interface Draft {
  name: string;
  reading: number;
  /** What the server had when the person began. */
  base: Edit[];
  edits: Edit[];
}

const changes = ref(0);
const prefix = () => `platecount.draft:${session.name}:`;

export function storeDraft(plateId: string, draft: Draft | undefined): void {
  const plain = (edits: Edit[]) => edits.map((each) => toJson(EditSchema, each));
  if (draft)
    localStorage.setItem(
      prefix() + plateId,
      JSON.stringify({ ...draft, base: plain(draft.base), edits: plain(draft.edits) }),
    );
  else localStorage.removeItem(prefix() + plateId);
  changes.value++;
}

export function storedDraft(plateId: string): Draft | undefined {
  const stored = JSON.parse(localStorage.getItem(prefix() + plateId) ?? "null");
  const parsed = (edits: JsonValue[]) => edits.map((each) => fromJson(EditSchema, each));
  return stored ? { ...stored, base: parsed(stored.base), edits: parsed(stored.edits) } : undefined;
}

export function draftedPlates(): { id: string; name: string }[] {
  void changes.value;
  const ids = Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix()))
    .map((key) => key.slice(prefix().length));
  return ids.map((id) => ({ id, name: storedDraft(id)!.name }));
}
