/** Signing: every signature starts with a fresh log-in. */
import type { Sample } from "@/gen/platecount/v1/records_pb";
import { ask } from "@/questions";

import { access, samples } from "./clients";
import { begin, session, usesProvider } from "./session";

export async function logIn(name: string, password: string): Promise<void> {
  begin(await access.logIn({ name, password }));
}

export async function logInAtProvider(): Promise<void> {
  begin(await access.logIn({ idToken: await (await import("./oidc")).idToken() }));
}

/** Says what the signature means, proves who is there, and then runs `act`. */
export function askToSign(
  title: string,
  statement: string,
  act: () => Promise<unknown>,
): Promise<boolean> {
  return ask({
    title,
    text: `${statement} You are signing as ${session.fullName}.`,
    button: "Sign",
    fields: usesProvider()
      ? []
      : [{ name: "password", label: "Password", kind: "password", needed: true }],
    async act({ password }) {
      await (usesProvider() ? logInAtProvider() : logIn(session.name, password!));
      await act();
    },
  });
}

export async function sign(
  meaning: string,
  tests: { sample: Sample; code: string }[],
): Promise<Sample[]> {
  const named = tests.map(({ sample, code }) => ({
    sampleId: sample.id,
    etag: sample.etag,
    testCode: code,
  }));
  return named.length ? (await samples.signTests({ meaning, tests: named })).samples : [];
}
