// What the two ways to the library share: the server's routes, and the module in a worker.

/** A file that the reader opened. It stands wherever a body takes a file, and is read on demand. */
export interface OpenedFile {
  /** May be a path inside a folder that was dropped: "Qwen3-8B/config.json". */
  name: string;
  file: Blob;
  /** Those that came with it, such as a GGUF's other parts or a config's weights. */
  beside?: { name: string; file: Blob }[];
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
  convert: (opened: OpenedFile, key: string) => unknown,
): Promise<Fields> {
  const converted = async (value: unknown, key: string): Promise<unknown> => {
    if (Array.isArray(value)) return Promise.all(value.map((item) => converted(item, key)));
    return isOpened(value) ? convert(value, key) : value;
  };
  const entries = Object.entries(fields).map(async ([key, value]) => [
    key,
    await converted(value, key),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}
