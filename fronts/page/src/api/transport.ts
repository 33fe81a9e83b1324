// What the two ways to the library share: the server's routes, and the module in a worker.

/** A file that the reader opened. It stands wherever a body takes a file, and is read on demand. */
export interface OpenedFile {
  name: string;
  file: Blob;
}

/** The library did not answer at all, as opposed to refusing the question. */
export class Unreachable extends Error {}

/** The server does not take so large a file, whose name is the message. The module takes any. */
export class TooLarge extends Error {}

export type Fields = Record<string, unknown>;

const isOpened = (value: unknown): value is OpenedFile =>
  (value as OpenedFile | undefined)?.file instanceof Blob;

/** The fields, with each opened file replaced by what `convert` gives for it. */
export async function withFiles(
  fields: Fields,
  convert: (opened: OpenedFile) => unknown,
): Promise<Fields> {
  const converted = async (value: unknown): Promise<unknown> => {
    if (Array.isArray(value)) return Promise.all(value.map(converted));
    return isOpened(value) ? convert(value) : value;
  };
  const entries = Object.entries(fields).map(async ([key, value]) => [key, await converted(value)]);
  return Object.fromEntries(await Promise.all(entries));
}
