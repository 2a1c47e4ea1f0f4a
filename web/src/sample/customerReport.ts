/** Issuing a numbered report for a customer. */
import { download, reports } from "@/api/clients";
import { openForm } from "@/dialogs";
import { plural } from "@/format";
import type { Sample } from "@/gen/platecount/v1/records_pb";

export const MOST_REPORTED = 200;

export function downloadReport(number: string): Promise<void> {
  return reports.getTestReport({ number }).then(download);
}

export async function issueReport(samples: Sample[]): Promise<boolean> {
  const sampleIds = samples.map(({ id }) => id);
  const earlier = (await reports.listTestReports({ sampleId: sampleIds[0] })).reports.at(-1);
  const unreceived = samples.some((sample) => !sample.receiveTime);
  return openForm({
    title: "Report for the customer",
    text: `It gets a number, and covers ${samples.length > 5 ? plural(samples.length, "sample") : sampleIds.join(", ")}.`,
    button: "Issue",
    fields: [
      {
        name: "customer",
        label: "Customer's name and address",
        kind: "textarea",
        value: earlier?.customer ?? samples.find((sample) => sample.customer)?.customer,
        hint: "Leave it empty for the customer that a worklist named",
      },
      {
        name: "receivedOn",
        label: "Received on",
        kind: "date",
        value: earlier?.receivedOn,
        hint: "For samples with no date of receipt",
        wide: true,
        shown: () => unreceived,
      },
      {
        name: "remarks",
        label: "Remarks",
        kind: "textarea",
        value: earlier?.remarks,
        hint: "Such as deviations from the method, the samples' condition, or who sampled",
      },
    ],
    async act(answers) {
      const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
      const { number } = await reports.issueTestReport({ ...answers, sampleIds, timeZone });
      await downloadReport(number);
    },
  });
}
