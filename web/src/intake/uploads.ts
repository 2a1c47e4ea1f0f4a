/** Photos on their way in. The list outlives the page, so uploads go on while one reviews. */
import { Code } from "@connectrpc/connect";
import { markRaw, reactive } from "vue";

import { isCode, plates, samples } from "@/api/clients";
import { uploadPhoto } from "@/api/photos";
import type { Place, Plate } from "@/gen/platecount/v1/records_pb";
import { errorMessage } from "@/notifications";
import { typedPlace } from "@/review/plateForms";
import { reportedReading } from "@/format";

export interface Upload {
  requestId: string;
  file: File;
  chosen: boolean;
  /** As typed. With no sample, the server matches the photo to the worklist. */
  place: Record<"sample" | "test" | "dilution" | "volume" | "replicate", string>;
  stage: "ready" | "waiting" | "uploading" | "counting" | "done";
  progress: number;
  problem: string;
  plate?: Plate;
}

const AT_ONCE = 3;
const POLL_MS = 500;
const LARGEST_FILE = 256 * 2 ** 20;

export const uploads = reactive<Upload[]>([]);

addEventListener("beforeunload", (event) => {
  if (uploads.some((upload) => !upload.plate)) event.preventDefault();
});

export function addFile(file: File, place?: Place): void {
  const { sampleId = "", testCode = "", dilution = "", volumeMl = 1, replicate = "" } = place ?? {};
  uploads.push({
    // randomUUID exists only on https and localhost.
    requestId: crypto.getRandomValues(new Uint32Array(4)).join("-"),
    file: markRaw(file),
    chosen: true,
    place: {
      sample: sampleId,
      test: testCode,
      dilution,
      volume: String(volumeMl),
      replicate: String(replicate),
    },
    stage: "ready",
    progress: 0,
    problem: "",
  });
}

/** Sends the ticked photos. A sample that does not exist yet is created with `method`. */
export async function sendChosen(method: string): Promise<void> {
  const waiting = uploads.filter((upload) => upload.chosen && upload.stage === "ready");
  waiting.forEach((upload) => Object.assign(upload, { stage: "waiting", problem: "" }));
  const work = async () => {
    for (let upload; (upload = waiting.shift());) await send(upload, method);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

async function send(upload: Upload, method: string): Promise<void> {
  try {
    if (upload.file.size > LARGEST_FILE)
      throw new Error("the file is over 256 MiB: save it as a JPEG");
    if (!upload.place.sample.trim() && upload.place.dilution)
      throw new Error("name the sample, or clear the dilution to match by the worklist");
    const place = upload.place.sample.trim() ? typedPlace(upload.place) : undefined;
    upload.stage = "uploading";
    const source = {
      case: "photoSha256",
      value: await uploadPhoto(upload.file, (share) => (upload.progress = share)),
    } as const;
    if (place) await ensureSample(place.sampleId, place.testCode, method);
    const plate = await plates.submitPlate({
      requestId: upload.requestId,
      fileName: upload.file.webkitRelativePath || upload.file.name,
      place,
      reading: { source },
    });
    Object.assign(upload, { plate: markRaw(plate), stage: "counting" });
    void follow();
  } catch (error) {
    Object.assign(upload, { stage: "ready", problem: errorMessage(error) });
  }
}

async function ensureSample(id: string, code: string | undefined, method: string): Promise<void> {
  await samples
    .createSample({ sample: { id, tests: [{ code: code || "count", method }] } })
    .catch((error) => {
      if (!isCode(error, Code.AlreadyExists)) throw error;
    });
}

let following = false;

/** Plates are counted in the order sent, so it asks only after the first few. */
async function follow(): Promise<void> {
  if (following) return;
  following = true;
  for (let counting; (counting = uploads.filter((upload) => upload.stage === "counting")).length;) {
    await new Promise((done) => setTimeout(done, POLL_MS));
    await Promise.allSettled(
      counting.slice(0, 12).map(async (upload) => {
        const plate = markRaw(await plates.getPlate({ plateId: upload.plate!.id }));
        const { failure } = reportedReading(plate);
        const problem =
          failure &&
          `Not counted: ${failure}. Open the plate to add another photo, or to count it by hand.`;
        if (plate.state !== "queued") Object.assign(upload, { plate, problem, stage: "done" });
      }),
    );
  }
  following = false;
}
