// The reader's choices. A browser may forbid storage, and then they last as long as the tab.

const kept = new Map<string, string>();

export function stored(name: string): string {
  try {
    return localStorage.getItem(`heddle.${name}`) ?? "";
  } catch {
    return kept.get(name) ?? "";
  }
}

export function store(name: string, value: string): void {
  try {
    localStorage.setItem(`heddle.${name}`, value);
  } catch {
    kept.set(name, value);
  }
}
