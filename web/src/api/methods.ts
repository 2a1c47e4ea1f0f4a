/** The rules of the method version that a test follows. A version never changes, so it is kept. */
import type { Test } from "@/gen/platecount/v1/records_pb";

import { samples } from "./clients";

export interface Rules {
  name: string;
  second_person: boolean;
  confirm: boolean;
  classes: Record<string, number[][]>;
}

const known = new Map<string, Rules>();

export const methodKey = (test?: Test) => `${test?.method}/${test?.methodVersion}`;

export async function rulesOf(test: Test): Promise<Rules> {
  const [key, request] = [methodKey(test), { name: test.method, version: test.methodVersion }];
  if (!known.has(key)) known.set(key, JSON.parse((await samples.getMethod(request)).rulesJson));
  return known.get(key)!;
}

export async function methodNames(): Promise<string[]> {
  const names = (await samples.listMethods({})).methods.map((method) => method.name);
  return names.sort((a, b) => Number(b.startsWith("iso-7218")) - Number(a.startsWith("iso-7218")));
}

/** What a person may count by hand. */
export function classNames(rules: Rules | undefined): string[] {
  const names = Object.keys(rules?.classes ?? {});
  return names.length ? [...names, "other"] : [];
}
