/** Shares typed dilutions out over a sample's photos. */
import { plural } from "@/format";
import { typedWhole } from "@/numbers";

export const typedDilutions = (text: string) => text.split(/[;\s]+|,\s+/).filter(Boolean);
const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);

/** One for each path. Where there is a folder for each dilution, each folder stays together. */
export function spreadDilutions(paths: string[], typed: string, replicates: string): string[] {
  const dilutions = typedDilutions(typed);
  if (dilutions.length < 2) return paths.map(() => dilutions[0] ?? "");
  const folders = [...new Set(paths.map(folderOf))];
  if (folders.length === dilutions.length) {
    const names = folders.map((folder) => folder.split("/").at(-2) ?? "");
    const inOrder = dilutions.every((each) => names.includes(each)) ? names : dilutions;
    return paths.map((path) => inOrder[folders.indexOf(folderOf(path))]!);
  }
  const each = typedWhole("Replicates", replicates) || paths.length / dilutions.length;
  if (!Number.isInteger(each) || each * dilutions.length < paths.length)
    throw new Error(
      `${plural(paths.length, "photo")} cannot be shared over ${dilutions.length} dilutions: give the replicates, untick some, or type each dilution`,
    );
  return paths.map((_, index) => dilutions[Math.floor(index / each)]!);
}
