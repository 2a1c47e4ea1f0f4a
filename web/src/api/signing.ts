/** Signing: every signature starts with proof of who is there. */
import type { Sample } from "@/gen/platecount/v1/records_pb";
import { openForm } from "@/dialogs";
import { requireSaved } from "@/review/outbox";

import { access, samples } from "./clients";
import { startSession, session, usesProvider } from "./session";

export async function logIn(name: string, password: string): Promise<void> {
  startSession(await access.logIn({ name, password }));
}

async function idToken(): Promise<string> {
  return (await import("./oidc")).idToken();
}

export async function logInAtProvider(): Promise<void> {
  startSession(await access.logIn({ idToken: await idToken() }));
}

/** Says what the signature means, proves who is there, and then runs `act`. */
export function askToSign(
  title: string,
  statement: string,
  act: () => Promise<unknown>,
): Promise<boolean> {
  return openForm({
    title,
    text: `${statement} You are signing as ${session.fullName}.`,
    button: "Sign",
    fields: usesProvider()
      ? []
      : [{ name: "password", label: "Password", kind: "password", needed: true }],
    async act({ password }) {
      // If the session has run out, this waits for the next one.
      await access.getCaller({});
      await access.reauthenticate(usesProvider() ? { idToken: await idToken() } : { password });
      await act();
    },
  });
}

export async function sign(
  meaning: string,
  tests: { sample: Sample; code: string }[],
): Promise<Sample[]> {
  const chosen = tests.flatMap(({ sample, code }) =>
    sample.tests.filter((test) => test.code === code),
  );
  await requireSaved(chosen.flatMap((test) => test.counts.map(({ id }) => id)));
  const named = tests.map(({ sample, code }) => ({
    sampleId: sample.id,
    etag: sample.etag,
    testCode: code,
  }));
  return named.length ? (await samples.signTests({ meaning, tests: named })).samples : [];
}
