// Emscripten hands the module's file calls to Node. This adds what it lacks: pipes, standard
// streams that a caller can choose, and Windows's drives.

import { fstatSync } from "node:fs";
import { devNull } from "node:os";
import type { Recording, Streams } from "./streams.js";
import { fromLastDrive, rooted } from "./windows.js";

interface Stream {
  /** Node's descriptor. */
  nfd: number;
  tty: boolean;
  seekable: boolean;
  recording?: Recording;
}

type Transfer = (stream: Stream, heap: Int8Array, start: number, length: number) => number;

const TAKE_PATHS = [
  "open",
  "stat",
  "lookupPath",
  "readdir",
  "readlink",
  "rename",
  "unlink",
  "chmod",
] as const;

export type Disk = {
  cwd(): string;
  open(path: string, flags: number, mode: number): Stream;
  stat(path: string): { mode: number };
  fstat(descriptor: number): object;
  getStreamChecked(descriptor: number): Stream;
  isFIFO(mode: number): boolean;
  read: Transfer;
  write: Transfer;
};

const ACCESS_MODE = 3;
const READ_ONLY = 0;

function addDrives(disk: Disk) {
  const calls = disk as unknown as Record<(typeof TAKE_PATHS)[number], (...all: unknown[]) => void>;
  for (const name of TAKE_PATHS) {
    const call = calls[name];
    calls[name] = (...all) =>
      call(...all.map((one) => (typeof one === "string" ? fromLastDrive(one) : one)));
  }
  disk.cwd = () => rooted(process.cwd());
}

/** Gives the function that is called before each pass, with the streams that it is to use. */
export function connect(disk: Disk): (streams: Streams) => void {
  addDrives(disk);
  const { open, fstat, read, write } = disk;
  let current: Streams;
  const bytesAt = (heap: Int8Array, start: number, length: number) =>
    new Uint8Array(heap.buffer, start, length);
  const outputOf = (nfd: number) => [undefined, current.output, current.messages][nfd];

  disk.open = (path, flags, mode) => {
    if ((flags & ACCESS_MODE) === READ_ONLY && disk.isFIFO(disk.stat(path).mode)) {
      return Object.assign(open(devNull, flags, mode), { recording: current.pipe(path) });
    }
    const stream = open(path, flags, mode);
    const opened = fstatSync(stream.nfd);
    return Object.assign(stream, { seekable: opened.isFile() || opened.isDirectory() });
  };
  disk.fstat = (descriptor) => {
    const isGiven = disk.getStreamChecked(descriptor).nfd === 0 && current.input.descriptor !== 0;
    return isGiven ? disk.stat(devNull) : fstat(descriptor);
  };
  disk.read = (stream, ...place) => {
    const recording = stream.nfd === 0 ? current.input : stream.recording;
    return recording ? recording.read(bytesAt(...place)) : read(stream, ...place);
  };
  disk.write = (stream, ...place) => {
    const output = outputOf(stream.nfd);
    output?.write(bytesAt(...place).slice());
    return output ? place[2] : write(stream, ...place);
  };

  return (streams) => {
    current = streams;
    streams.rewind();
    for (const nfd of [1, 2]) disk.getStreamChecked(nfd).tty = outputOf(nfd)?.isTerminal ?? false;
  };
}
