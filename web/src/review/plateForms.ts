/** The changes to a plate that need more than a click. Each resolves to whether it was made. */
import { plates } from "@/api/clients";
import type { Place, Plate } from "@/gen/platecount/v1/records_pb";
import { ask, REASON, type Answers, type Field } from "@/questions";
import { countText, reported, typedNumber, typedWhole } from "@/words";

const COUNT: Field[] = [
  { name: "count", label: "Count" },
  {
    name: "condition",
    label: "Or the plate is",
    choices: ["", "too_numerous", "spreader", "accident"],
  },
];

const about = ({ id, etag }: Plate) => ({ plateId: id, etag });
const byClass = (classes: string[]): Field[] =>
  (classes.length > 1 ? classes : []).map((name) => ({
    name: `of ${name}`,
    label: `Of them ${name}`,
  }));

function handCount(answers: Answers, classes: string[]) {
  const given = classes.filter((name) => answers[`of ${name}`]);
  const tallies = given.map((name) => ({ name, count: typedWhole(name, answers[`of ${name}`]!) }));
  return {
    count: typedWhole("The count", answers.count!),
    condition: answers.condition,
    classes: tallies,
  };
}

function placeFields(place?: Partial<Place>): Field[] {
  return [
    { name: "dilution", label: "Dilution", value: place?.dilution, hint: "Such as 10^-2 or 1:100" },
    { name: "volume", label: "Volume (mL)", value: String(place?.volumeMl ?? 1) },
    { name: "replicate", label: "Replicate", value: String(place?.replicate ?? "") },
  ];
}

export function typedPlace({ sample, test, dilution, volume, replicate }: Answers) {
  const numbers = {
    volumeMl: typedNumber("The volume", volume!),
    replicate: typedWhole("The replicate", replicate!),
  };
  return { sampleId: sample!.trim(), testCode: test, dilution, ...numbers };
}

export function override(plate: Plate, classes: string[]): Promise<boolean> {
  const mayWithdraw = reported(plate).handCount && reported(plate).measurementsSha256;
  return ask({
    title: "Enter the count by hand",
    text: mayWithdraw
      ? "Leave the count empty to return to the photo's."
      : "It replaces the count shown, which stays in the history.",
    button: "Save",
    fields: [...COUNT, ...byClass(classes), REASON],
    act(answers) {
      const count =
        mayWithdraw && !answers.count && !answers.condition
          ? undefined
          : handCount(answers, classes);
      return plates.overrideCount({ ...about(plate), handCount: count, reason: answers.reason });
    },
  });
}

export function addByHand(
  place: Partial<Place> & { sampleId: string; testCode: string },
  classes: string[],
): Promise<boolean> {
  return ask({
    title: "A plate counted by hand",
    button: "Add",
    fields: [...placeFields(place), ...COUNT, ...byClass(classes)],
    act: (answers) =>
      plates.submitPlate({
        place: typedPlace({ ...answers, sample: place.sampleId, test: place.testCode }),
        reading: { source: { case: "handCount", value: handCount(answers, classes) } },
      }),
  });
}

export function move(plate: Plate): Promise<boolean> {
  const { place } = plate;
  return ask({
    title: place ? "Move the plate" : "Give the plate its sample",
    button: "Save",
    fields: [
      { name: "sample", label: "Sample", value: place?.sampleId, needed: true },
      { name: "test", label: "Test", value: place?.testCode, hint: "If the sample has several" },
      ...placeFields(place),
      ...(place ? [REASON] : []),
    ],
    act: (answers) =>
      plates.placePlate({ ...about(plate), place: typedPlace(answers), reason: answers.reason }),
  });
}

export function voidPlate(plate: Plate): Promise<boolean> {
  return ask({
    title: "Void the plate",
    text: "It leaves the result for good. Its record stays.",
    button: "Void",
    fields: [REASON],
    act: ({ reason }) => plates.voidPlate({ ...about(plate), reason }),
  });
}

export function chooseReading(plate: Plate): Promise<boolean> {
  const choices = plate.readings.map(
    (each) => `${each.number}: ${each.label || "reading"}, count ${countText(each)}`,
  );
  return ask({
    title: "Report another reading",
    button: "Report",
    fields: [
      { name: "reading", label: "Reading", choices, value: choices[plate.reportedReading - 1] },
      REASON,
    ],
    act: ({ reading, reason }) =>
      plates.reportReading({ ...about(plate), reading: choices.indexOf(reading!) + 1, reason }),
  });
}

export function confirmColonies(plate: Plate, classes: string[]): Promise<boolean> {
  return ask({
    title: "Confirmation",
    text: "The count is scaled by confirmed over tested.",
    button: "Save",
    fields: [
      ...(classes.length > 1 ? [{ name: "class", label: "Class", choices: ["", ...classes] }] : []),
      { name: "tested", label: "Colonies tested", needed: true },
      { name: "confirmed", label: "Confirmed", needed: true },
      ...(plate.confirmations.length ? [REASON] : []),
    ],
    act({ class: className = "", tested, confirmed, reason }) {
      const entered = {
        className,
        tested: typedWhole("Tested", tested!),
        confirmed: typedWhole("Confirmed", confirmed!),
      };
      const others = plate.confirmations.filter((each) => each.className !== className);
      return plates.confirmColonies({
        ...about(plate),
        confirmations: [...others, entered],
        reason,
      });
    },
  });
}
