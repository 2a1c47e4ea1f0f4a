/** Keeps something from the server on screen, and up to date. */
import { onScopeDispose, shallowRef, watch } from "vue";

import { errorMessage } from "./notifications";

const REFRESH_MS = 4000;

/** Loads again when `source` changes, and every few seconds while `live`. The last call wins. */
export function useLoaded<T>(
  load: () => Promise<T>,
  source: () => unknown = () => 0,
  live = false,
) {
  const data = shallowRef<T>();
  const problem = shallowRef("");
  let latest = 0;
  let waiting = false;

  async function reload(): Promise<void> {
    const mine = ++latest;
    waiting = true;
    try {
      const loaded = await load();
      if (mine === latest) [data.value, problem.value] = [loaded, ""];
    } catch (error) {
      if (mine === latest) problem.value = errorMessage(error);
    }
    if (mine === latest) waiting = false;
  }

  watch(source, reload, { immediate: true });
  const timer = setInterval(() => live && !waiting && !document.hidden && reload(), REFRESH_MS);
  onScopeDispose(() => clearInterval(timer));
  return { data, problem, reload };
}
