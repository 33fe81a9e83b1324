// Runs the module. It reads the reader's files by ranges, and makes no request of its own.

import load, { type PageModule } from "page-module";
import { pass } from "../../../wasm/network";
import type { Done, Job } from "../api/job";

const FOLDER = "/files";

async function start(compiled: WebAssembly.Module): Promise<PageModule> {
  const module = await new Promise<PageModule>((resolve, reject) => {
    load({
      instantiateWasm: (imports, done) =>
        void WebAssembly.instantiate(compiled, imports).then(done, reject),
    }).then(resolve, reject);
  });
  module.FS.mkdir(FOLDER);
  module.FS.chdir(FOLDER);
  return module;
}

function run(module: PageModule, { route, body, files, environment, replies }: Job): Done {
  const blobs = [...files].map(([name, data]) => ({ name, data }));
  module.FS.mount(module.FS.filesystems.WORKERFS, { blobs }, FOLDER);
  const done = pass(module, replies, () =>
    module.respond(body ? "POST" : "GET", `/api/${route}`, body ?? "", environment),
  );
  module.FS.unmount(FOLDER);
  return done;
}

self.onmessage = ({ data: compiled }: MessageEvent<WebAssembly.Module>) => {
  const started = start(compiled);
  self.onmessage = ({ data: job }: MessageEvent<Job>) =>
    started
      .then((module) => run(module, job))
      // A file that changed on the disk since it was opened ends here too.
      .catch((error): Done => ({ crash: String(error?.message ?? error) }))
      .then((done) => postMessage(done));
};
