/** A page's filter, kept in its address, so that it can be shared and survives Back. */
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { reactive, watch } from "vue";
import { useRoute, useRouter } from "vue-router";

export function useQuery<T extends Record<string, string>>(defaults: T): T {
  const [route, router] = [useRoute(), useRouter()];
  const { path } = route;
  const filter = reactive({ ...defaults }) as T;
  let writing = 0;

  watch(
    () => route.query,
    (query) => {
      if (route.path !== path || writing) return;
      for (const [name, usual] of Object.entries(defaults))
        Object.assign(filter, { [name]: String(query[name] ?? usual) });
    },
    { immediate: true },
  );
  watch(filter, async () => {
    const given = Object.entries(filter).filter(([name, value]) => value !== defaults[name]);
    writing++;
    await router.replace({ path, query: Object.fromEntries(given) });
    writing--;
  });
  return filter;
}

/** Whole days in the browser's time zone, from the first to the last, as date fields give them. */
export function timeRange({ from, to }: { from: string; to: string }) {
  function midnight(day: string, daysLater: number) {
    const date = new Date(`${day}T00:00`);
    date.setDate(date.getDate() + daysLater);
    return date.getFullYear() > 1900 && date.getFullYear() < 9999
      ? timestampFromDate(date)
      : undefined;
  }
  return { fromTime: midnight(from, 0), beforeTime: midnight(to, 1) };
}
