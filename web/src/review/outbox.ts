/**
 * Corrections that the server does not have yet. They are sent whatever page is open.
 *
 * Each is stored by itself, under its author's name, so that tabs share them and none overwrites
 * another's. Any tab may send any of them, since the server keeps each only once.
 */
import { fromJson, toJson } from "@bufbuild/protobuf";
import { reactive, ref, shallowRef, watch } from "vue";

import { plates } from "@/api/clients";
import { session } from "@/api/session";
import { OperationSchema, type Operation, type Plate } from "@/gen/platecount/v1/records_pb";
import { errorMessage, isOffline } from "@/notifications";

export interface Pending {
  plateId: string;
  plateName: string;
  reading: number;
  order: number;
  operation: Operation;
}

const PAUSE_MS = 150;
const RETRY_MS = 1500;
const TIMEOUT_MS = 15_000;

export const pending = shallowRef<Pending[]>([]);
export const offline = ref(false);
/** By plate: why the server refuses its corrections. */
export const refusals = reactive(new Map<string, string>());
/** Told of each plate that is saved, before its corrections stop being pending. */
export const listeners = new Set<(plate: Plate) => Promise<void>>();

const prefix = () => `platecount.operation:${session.name}:`;
let timer: number | undefined;
let sending = Promise.resolve();

function read(): void {
  pending.value = Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix()))
    .flatMap((key) => JSON.parse(localStorage.getItem(key) ?? "[]"))
    .map((stored) => ({ ...stored, operation: fromJson(OperationSchema, stored.operation) }))
    .sort((a, b) => a.order - b.order);
}

function sendIn(milliseconds: number): void {
  clearTimeout(timer);
  timer = window.setTimeout(flush, milliseconds);
}

export function enqueue(entry: Omit<Pending, "order">): void {
  const order = Math.max(Date.now(), (pending.value.at(-1)?.order ?? 0) + 1);
  const operation = toJson(OperationSchema, entry.operation);
  localStorage.setItem(
    prefix() + entry.operation.id,
    JSON.stringify({ ...entry, order, operation }),
  );
  read();
  sendIn(PAUSE_MS);
}

export function pendingFor(plateId: string): Pending[] {
  return pending.value.filter((each) => each.plateId === plateId);
}

export function discard(entries: Pending[]): void {
  for (const { operation, plateId } of entries) {
    localStorage.removeItem(prefix() + operation.id);
    refusals.delete(plateId);
  }
  read();
}

async function sendPlate(plateId: string): Promise<void> {
  for (let waiting; (waiting = pendingFor(plateId)).length;) {
    const { reading } = waiting[0]!;
    const end = waiting.findIndex((each) => each.reading !== reading);
    const batch = end < 0 ? waiting : waiting.slice(0, end);
    const operations = batch.map((each) => each.operation);
    const saved = await plates.appendOperations(
      { plateId, reading, operations },
      { timeoutMs: TIMEOUT_MS },
    );
    await Promise.allSettled([...listeners].map((listener) => listener(saved)));
    discard(batch);
  }
}

async function sendAll(): Promise<void> {
  let cutOff = false;
  for (const plateId of new Set(pending.value.map((each) => each.plateId)))
    await sendPlate(plateId).catch((error) => {
      if (isOffline(error)) cutOff = true;
      else refusals.set(plateId, errorMessage(error));
    });
  offline.value = cutOff;
  if (cutOff) sendIn(RETRY_MS);
}

/** Resolves once the server has every correction, or once it is clear that it cannot have them now. */
export function flush(): Promise<void> {
  clearTimeout(timer);
  return (sending = sending.then(sendAll));
}

/** For whatever would put a person's name to these plates. */
export async function requireSaved(plateIds: string[]): Promise<void> {
  await flush();
  const unsaved = pending.value.find((each) => plateIds.includes(each.plateId));
  if (unsaved)
    throw new Error(`this waits until your corrections to ${unsaved.plateName} are saved`);
}

function resume(): void {
  read();
  if (pending.value.length) sendIn(RETRY_MS);
}

addEventListener("storage", resume);
addEventListener("online", flush);
watch(() => session.name, resume, { immediate: true });
