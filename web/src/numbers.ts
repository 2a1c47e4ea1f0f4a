/** Numbers as a person types them. tests/app_vectors.json holds these to the server's reading. */
const MOST_WHOLE = 10_000_000;
const GROUPED = /^[1-9]\d{0,2}([.,'’ ])\d{3}(\1\d{3})*$/;
const DECIMAL = /^(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?$/;
const POWER = /^(?:(\d+(?:[.,]\d\d?)?) ?[x*×] ?)?10\^([+-]?\d{1,2})$/;

/** Nothing for an empty field. A decimal comma is fine, but 1,000 could be either. */
export function typedNumber(name: string, text: string): number | undefined {
  const typed = text.trim().toLowerCase().replaceAll(/\s/g, " ");
  if (!typed) return undefined;
  const [grouped, power] = [GROUPED.exec(typed), POWER.exec(typed)];
  if (grouped && (grouped[2] || !".,".includes(grouped[1]!)))
    return Number(typed.replaceAll(/\D/g, ""));
  if (grouped)
    throw new Error(
      `${name}: write ${typed} without a thousands separator, or with other decimals`,
    );
  if (typed.startsWith("10e")) throw new Error(`${name}: write ${typed} as 1${typed.slice(2)}`);
  if (!power && !DECIMAL.test(typed)) throw new Error(`${name} is not a number: ${text}`);
  return Number((power ? `${power[1] ?? 1}e${power[2]}` : typed).replace(",", "."));
}

export function typedWhole(name: string, text: string): number | undefined {
  const number = typedNumber(name, text);
  if (number !== undefined && !(Number.isInteger(number) && number <= MOST_WHOLE))
    throw new Error(`${name} is not a whole number: ${text}`);
  return number;
}
