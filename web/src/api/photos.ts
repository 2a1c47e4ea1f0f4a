/** Sends and fetches photos by the gateway's plain routes. */
import { Code, ConnectError } from "@connectrpc/connect";

import { withRetries, baseUrl } from "./clients";

export const THUMBNAIL = 320;
export const TILE = 1400;
export const PREVIEW = 2000;
export const FULL = 8192;
const KEPT: Record<number, number> = { [THUMBNAIL]: 600, [TILE]: 120, [PREVIEW]: 6, [FULL]: 2 };
const CODES: Record<number, Code> = {
  0: Code.Unavailable,
  401: Code.Unauthenticated,
  429: Code.ResourceExhausted,
  502: Code.Unavailable,
  503: Code.Unavailable,
  504: Code.Unavailable,
};

const caches = new Map<number, Map<string, Promise<HTMLImageElement>>>();

/** XMLHttpRequest, since fetch cannot report an upload's progress. */
function transfer(path: string, body?: Blob, progress?: (share: number) => void): Promise<Blob> {
  return withRetries(
    (header) =>
      new Promise((resolve, reject) => {
        const request = new XMLHttpRequest();
        request.open(body ? "POST" : "GET", baseUrl + path);
        request.responseType = "blob";
        request.setRequestHeader("authorization", header);
        request.upload.onprogress = (event) => progress?.(event.loaded / event.total);
        request.onloadend = async () => {
          const reply = request.response as Blob | null;
          if (request.status === 200 && reply) return resolve(reply);
          const said = reply?.type === "application/json" && JSON.parse(await reply.text()).message;
          reject(
            new ConnectError(
              said || `the server answered ${request.status}`,
              CODES[request.status],
              { "retry-after": request.getResponseHeader("retry-after") ?? "1" },
            ),
          );
        };
        request.send(body);
      }),
  );
}

export async function uploadPhoto(file: Blob, progress: (share: number) => void): Promise<string> {
  return JSON.parse(await (await transfer("photos", file, progress)).text()).photo_sha256;
}

/** The upright photo, decoded and ready to show. The latest few of each size are kept. */
export function photo(sha256: string, side: number): Promise<HTMLImageElement> {
  const cache = caches.get(side) ?? new Map<string, Promise<HTMLImageElement>>();
  caches.set(side, cache);
  const image = cache.get(sha256) ?? decoded(`photos/${sha256}.jpg?side=${side}`);
  image.catch(() => cache.delete(sha256));
  cache.delete(sha256);
  cache.set(sha256, image);
  if (cache.size > KEPT[side]!) {
    const [oldest, dropped] = cache.entries().next().value!;
    cache.delete(oldest);
    dropped.then(({ src }) => URL.revokeObjectURL(src)).catch(() => {});
  }
  return image;
}

async function decoded(path: string): Promise<HTMLImageElement> {
  const image = new Image();
  image.src = URL.createObjectURL(await transfer(path));
  await image.decode();
  return image;
}
