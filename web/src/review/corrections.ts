/** A plate's operations, saved and pending, and this person's undo and redo among them. */
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { computed, ref, watch, type Ref } from "vue";

import { newId } from "@/api/clients";
import { session } from "@/api/session";
import type { Colony, EditSchema } from "@/gen/platecount/v1/plate_pb";
import { OperationSchema, type Operation, type Plate } from "@/gen/platecount/v1/records_pb";
import { plateName, reportedReading } from "@/format";

import type { Mark } from "./marks";
import { replay, standing } from "./operations";
import { enqueue, pendingFor } from "./outbox";

type EditFields = MessageInitShape<typeof EditSchema>;

export function useCorrections(plate: Ref<Plate>, colonies: Ref<Colony[]>, editable: Ref<boolean>) {
  const me = `user:${session.name}`;
  const reading = computed(() => reportedReading(plate.value));
  const pending = computed(() => pendingFor(plate.value.id));
  const savedIds = computed(
    () => new Set(plate.value.readings.flatMap((each) => each.operations.map(({ id }) => id))),
  );
  const operations = computed(() => [
    ...reading.value.operations,
    ...pending.value
      .filter((each) => each.reading === reading.value.number)
      .map((each) => each.operation)
      .filter(({ id }) => !savedIds.value.has(id)),
  ]);
  const base = computed(() => {
    const { operations, baseEdits, edits } = reading.value;
    return operations.length ? baseEdits : edits;
  });
  const edits = computed(() => replay(base.value, operations.value, colonies.value.length));
  const madeHere = new Set<string>();
  /** What was undone, and on which reading: the ids of its colonies hold only there. */
  let undone: { reading: number; operations: Operation[] }[] = [];

  const vanished = ref(0);
  watch(pending, (now, before) => {
    const known = new Set([...savedIds.value, ...now.map((each) => each.operation.id)]);
    if (before.some((each) => !known.has(each.operation.id))) vanished.value++;
  });

  function send(fields: MessageInitShape<typeof OperationSchema>): string {
    const operation = { ...create(OperationSchema, fields), id: newId(), author: me };
    madeHere.add(operation.id);
    const { id: plateId, reportedReading: reading } = plate.value;
    enqueue({ plateId, plateName: plateName(plate.value), reading, operation });
    return operation.id;
  }

  /** Returns the operation's id. `named` are the colonies that the edit is about. */
  function add(edit: EditFields, named: Mark[] = []): string | undefined {
    if (!editable.value) return;
    undone = [];
    const isMachines = ({ id }: Mark) => id < colonies.value.length;
    return send({
      edit: { ...edit, colonyIds: named.filter(isMachines).map(({ id }) => id) } as EditFields,
      addedColonies: named
        .filter((mark) => !isMachines(mark))
        .map(({ x, y, radius }) => ({ x, y, radius })),
    });
  }

  /** Withdraws this person's last operation, and returns its id. */
  function undo(): string | undefined {
    const own = standing(operations.value).filter((each) => each.author === me);
    const undoes = own.at(-1)?.id;
    if (!editable.value || !undoes) return;
    undone.push({
      reading: reading.value.number,
      operations: own.filter(({ id }) => id === undoes),
    });
    send({ undoes });
    return undoes;
  }

  function redo(): void {
    const last = editable.value ? undone.pop() : undefined;
    // Carrying over to a new search can leave an operation with nothing to act on.
    const acts = ({ edit, addedColonies }: Operation) =>
      edit!.kind === "add"
        ? edit!.circles.length
        : edit!.colonyIds.length || addedColonies.length || edit!.dish || edit!.polygon.length;
    if (last?.reading === reading.value.number) last.operations.filter(acts).forEach(send);
  }

  return {
    edits,
    operations,
    unsaved: computed(() => pending.value.length > 0),
    byOthers: computed(() => [
      base.value,
      operations.value.map(({ id }) => id).filter((id) => !madeHere.has(id)),
    ]),
    vanished,
    add,
    undo,
    redo,
  };
}
