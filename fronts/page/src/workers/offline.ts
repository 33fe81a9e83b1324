// The service worker, which keeps one whole release of the page for use offline.
//
// Every file but index.html has the release in its address, so two releases never mix. index.html
// comes from the host whenever that answers. A new release takes over when the last tab of the
// old one has closed, since that tab may still need its files.

declare const self: ServiceWorkerGlobalScope;
/** build.mjs defines these. */
declare const RELEASE: string;
declare const FILES: string[];

/** Other pages on the same host have caches too. */
const OURS = `kvgauge ${self.registration.scope} `;
const CACHE = OURS + RELEASE;
const HOST_MILLISECONDS = 3000;

const addressOf = (file: string) => new URL(file, self.registration.scope).href;

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll([new Request("index.html", { cache: "no-cache" }), ...FILES]);
  // The host may have gone on to another release in the meantime.
  const index = await (await cache.match("index.html"))?.text();
  if (!index?.includes(RELEASE)) throw new Error("index.html is of another release");
}

async function activate() {
  const old = (await caches.keys()).filter((name) => name.startsWith(OURS) && name !== CACHE);
  await Promise.all(old.map((name) => caches.delete(name)));
  await self.clients.claim();
}

const kept = (file: string) => caches.match(addressOf(file), { cacheName: CACHE });

async function page(request: Request): Promise<Response> {
  const fromHost = fetch(request);
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, HOST_MILLISECONDS));
  const response = await Promise.race([fromHost.catch(() => undefined), late]);
  if (response && response.status < 500) return response;
  const copy = await kept("index.html");
  // A host may have redirected index.html to its folder, and a browser refuses such a copy.
  return copy ? new Response(copy.body, { headers: copy.headers }) : fromHost;
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  const address = request.url.replace(/#.*/, "");
  if (["./", "index.html"].map(addressOf).includes(address.replace(/\?.*/, ""))) {
    event.respondWith(page(request));
  } else if (FILES.map(addressOf).includes(address)) {
    event.respondWith(kept(address).then((copy) => copy ?? fetch(request)));
  }
});

export {};
