// A question is read again from its start after each reply of the hub, and a pipe cannot be. So
// what came from one is kept until the question is answered.

import { closeSync, openSync, readSync } from "node:fs";

const PIECE_BYTES = 1 << 16;
const RETRY_MILLISECONDS = 10;

/** Empty at the end. */
function nextPiece(descriptor: number): Uint8Array {
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  for (;;) {
    try {
      return Uint8Array.from(piece.subarray(0, readSync(descriptor, piece)));
    } catch (error) {
      const { code } = error as { code?: string };
      if (code === "EOF") return new Uint8Array(); // How Windows ends a pipe.
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MILLISECONDS);
    }
  }
}

export class Recording {
  private index = 0;
  private offset = 0;

  /** Without a descriptor, `pieces` are all that there is. */
  constructor(
    readonly descriptor?: number,
    private readonly pieces: Uint8Array[] = [],
  ) {}

  rewind() {
    this.index = 0;
    this.offset = 0;
  }

  read(target: Uint8Array): number {
    if (this.index === this.pieces.length && this.descriptor !== undefined) {
      this.pieces.push(nextPiece(this.descriptor));
    }
    const piece = this.pieces[this.index] ?? new Uint8Array();
    const part = piece.subarray(this.offset, this.offset + target.length);
    target.set(part);
    this.offset += part.length;
    if (part.length > 0 && this.offset === piece.length) {
      ++this.index;
      this.offset = 0;
    }
    return part.length;
  }
}

export interface Output {
  isTerminal: boolean;
  write(bytes: Uint8Array): void;
}

/** The standard streams and the pipes of one question. */
export class Streams {
  readonly input: Recording;
  private readonly pipes = new Map<string, Recording>();

  /** Without `input`, it is this process's own. */
  constructor(
    input?: Uint8Array,
    readonly output?: Output,
    readonly messages?: Output,
  ) {
    this.input = input ? new Recording(undefined, [input]) : new Recording(0);
  }

  pipe(path: string): Recording {
    const pipe = this.pipes.get(path) ?? new Recording(openSync(path, "r"));
    this.pipes.set(path, pipe);
    return pipe;
  }

  rewind() {
    for (const recording of [this.input, ...this.pipes.values()]) recording.rewind();
  }

  close() {
    for (const { descriptor } of this.pipes.values()) closeSync(descriptor as number);
  }
}
