/** Emscripten's loader for fronts/wasm/page.cpp. build.mjs says where it is. */
declare module "page-module" {
  type Answered = import("../api/job").Answered;
  type Networked = import("../../../wasm/network").Networked;

  export interface PageModule extends Networked {
    respond(method: string, path: string, body: string, variables: object): Answered | undefined;
    FS: {
      filesystems: { WORKERFS: object };
      mkdir(path: string): void;
      chdir(path: string): void;
      mount(type: object, options: { blobs: { name: string; data: Blob }[] }, path: string): void;
      unmount(path: string): void;
    };
  }

  export default function load(options: {
    instantiateWasm(
      imports: WebAssembly.Imports,
      done: (instance: WebAssembly.Instance) => void,
    ): void;
  }): Promise<PageModule>;
}
