// The reader's files as the routes take them. Of a model's weights, only the headers are read.

import type { Attachment } from "../state/state";
import { base64Of } from "./base64";
import { headerOf } from "./gguf";

export interface NamedFile {
  /** With the folders above it, where a folder was given. */
  name: string;
  file: Blob;
}

/** A larger file stays on the disk, and is read when it is needed. */
const LARGEST_HELD = 1 << 20;
/** The library takes no longer log. */
export const LARGEST_LOG = 16 << 20;
const MOST_FILES = 300;

async function held(name: string, bytes: Blob) {
  return { name, base64: base64Of(new Uint8Array(await bytes.arrayBuffer())) };
}

export async function attach(
  { name, file }: NamedFile,
  largestHeld = LARGEST_HELD,
): Promise<Attachment> {
  return file.size <= largestHeld ? held(name, file) : { name, file };
}

/** Enough to tell what it is: a log says what went wrong at its end. */
export function sampleOf({ name, file }: NamedFile): Promise<Attachment> {
  const half = LARGEST_HELD / 2;
  const ends = file.size <= LARGEST_HELD ? [file] : [file.slice(0, half), file.slice(-half)];
  return held(name, new Blob(ends));
}

/** Those of all the parts, one after another, under the name of the first. */
export async function ggufHeaders(parts: [NamedFile, ...NamedFile[]]): Promise<Attachment> {
  const read = await Promise.all(parts.map(({ file }) => headerOf(file)));
  return {
    ...(await held(parts[0].name, new Blob(read.map(({ header }) => header)))),
    bytes_after_headers: read.reduce((sum, { bytesAfter }) => sum + bytesAfter, 0),
  };
}

/** Its first eight bytes give the length of the rest of its header. */
export async function safetensorsHeader({ name, file }: NamedFile): Promise<Attachment> {
  const length = new DataView(await file.slice(0, 8).arrayBuffer()).getUint32(0, true);
  const header = file.slice(0, 8 + Math.min(length, 16 << 20));
  return { ...(await held(name, header)), bytes_after_headers: file.size - header.size };
}

export function chosenFiles(list: FileList | null): NamedFile[] {
  return [...(list ?? [])]
    .map((file) => ({ name: file.webkitRelativePath || file.name, file }))
    .filter(({ name }) => !/\/\.[^/]+\//.test(name))
    .slice(0, MOST_FILES);
}

async function addFilesOf(entry: FileSystemEntry, files: NamedFile[]) {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    files.push({ name: entry.fullPath.slice(1), file });
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const more = () => new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
  for (let entries = await more(); entries.length > 0; entries = await more()) {
    for (const inner of entries) {
      const isHidden = inner.isDirectory && inner.name.startsWith(".");
      if (!isHidden && files.length < MOST_FILES) await addFilesOf(inner, files);
    }
  }
}

/** With those inside any folders. The browser lists what was dropped only during the event. */
export async function droppedFiles({ items, files }: DataTransfer): Promise<NamedFile[]> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory)) return chosenFiles(files);
  const all: NamedFile[] = [];
  for (const entry of entries) await addFilesOf(entry, all);
  return all;
}
