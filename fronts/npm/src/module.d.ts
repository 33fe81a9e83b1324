/** Emscripten's loader for fronts/wasm/node.cpp. build.mjs says where it is. */
declare module "node-module" {
  type Networked = import("../../wasm/network.js").Networked;
  type Variables = Record<string, string>;

  export interface NodeModule extends Networked {
    run(words: string[], variables: Variables): number | undefined;
    ask(
      action: string,
      options: string,
      variables: Variables,
    ): { status: number; text: string } | undefined;
    FS: import("./disk.js").Disk;
  }

  export default function load(options: {
    system: typeof import("./system.js").system;
  }): Promise<NodeModule>;
}
