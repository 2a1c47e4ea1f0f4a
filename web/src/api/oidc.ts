/** Logs in at the laboratory's identity provider, in a pop-up so that open work stays open. */
import { InMemoryWebStorage, UserManager, WebStorageStateStore } from "oidc-client-ts";

import { access, baseUrl } from "./clients";

function manager(authority = "", client_id = ""): UserManager {
  const userStore = new WebStorageStateStore({ store: new InMemoryWebStorage() });
  const settings = { authority, client_id, redirect_uri: baseUrl, scope: "openid profile" };
  return new UserManager({ ...settings, userStore, automaticSilentRenew: false });
}

export async function idToken(): Promise<string> {
  const { oidcIssuer, oidcClientId } = await access.getLogInOptions({});
  // max_age makes the provider ask again, and say when it did: a signature needs both.
  const user = await manager(oidcIssuer, oidcClientId).signinPopup({ max_age: 0, prompt: "login" });
  return user.id_token ?? "";
}

export function answerOpener(): Promise<void> {
  return manager().signinPopupCallback();
}
