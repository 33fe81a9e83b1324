/** A browser may forbid storage; the choice then lasts as long as the page. */
export function stored(name: string, value?: string): string | null {
  try {
    if (value) localStorage.setItem(name, value);
    return localStorage.getItem(name);
  } catch {
    return null;
  }
}
